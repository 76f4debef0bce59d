"""Z3: the encoding of sequents, the solver's process, and its models as candidate witnesses."""
