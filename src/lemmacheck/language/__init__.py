"""What a claim says: its text, its parsed tree, and the graph that every back end reads."""
