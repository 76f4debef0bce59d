"""Chooses premises and repairs in floats. It proves nothing: the engine checks what it nominates."""
