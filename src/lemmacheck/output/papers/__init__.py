"""What `scan` prints and writes: lines as from a linter, SARIF, and the findings of a report."""
