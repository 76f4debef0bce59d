"""Interpreters of the graph: batched floats, exact and ball numbers, and SMT-LIB for Z3."""
