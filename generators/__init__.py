"""Hypothesis strategies for the objects that papers quantify over."""
