"""Rules that take a claim in the user's terms to claims which imply it, and which are in a smaller language."""
