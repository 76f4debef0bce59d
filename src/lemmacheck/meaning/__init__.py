"""Settles what a statement means: what each name stands for, and the sort of each part."""
