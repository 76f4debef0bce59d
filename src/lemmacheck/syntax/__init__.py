"""The tree of a claim, with the parser and the printer of the plain language."""
