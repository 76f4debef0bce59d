"""The bundled audit: one folder of claims for each paper."""
