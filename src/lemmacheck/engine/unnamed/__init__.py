"""Claims with unnamed constants: `<~` and `exists`.

A proof names constants that work, and proves the ordinary claim that results. A refutation is a family of points in a
parameter t that defeats every choice of constants once t is large.
"""
