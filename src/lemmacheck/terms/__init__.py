"""The terms that search and the provers read, and their values in floats, intervals and exact numbers."""
