"""Measuring code for classifiers and for training dynamics, used by claims and by users alike."""
