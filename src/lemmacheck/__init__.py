"""Checks the mathematics of ML theory papers."""
