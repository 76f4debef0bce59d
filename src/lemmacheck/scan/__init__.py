"""Checks a paper straight from its source."""
