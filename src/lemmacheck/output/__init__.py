"""Verdicts for people: the terminal and reports."""
