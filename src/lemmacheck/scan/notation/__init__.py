"""Reads a paper's formulas into trees, with the types that its own use shows."""
