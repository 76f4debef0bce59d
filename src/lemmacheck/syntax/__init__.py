"""What the user typed, as a tree: the plain and LaTeX readers, and the printers."""
