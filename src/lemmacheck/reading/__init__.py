"""From the strings of a claim to its statement. LaTeX is read here, since what it means depends on the types."""
