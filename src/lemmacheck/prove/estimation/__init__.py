"""Performance estimation (Drori and Teboulle 2014): claims that are linear in inner products and function values.

One semidefinite program decides them. Its dual solution gives a proof, and its primal solution a counterexample.
"""
