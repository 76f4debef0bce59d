"""Turns a step and its premises into an ordinary claim."""
