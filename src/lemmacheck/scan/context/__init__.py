"""Finds the facts that a reader would have in mind at each step."""
