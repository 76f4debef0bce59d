"""Proofs that cite lemmas: the claims that a claim `uses`, and the theorems of the library.

`matching` proposes terms, `rule` gives the instance and what it demands, and `proving` hands both to the provers.
"""
