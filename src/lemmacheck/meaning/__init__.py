"""What a statement means: the sort of each part, what is refused as ambiguous, and what is implied."""
