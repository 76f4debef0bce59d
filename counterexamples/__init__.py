"""One certified witness for each refuted claim of the bundled audit."""
