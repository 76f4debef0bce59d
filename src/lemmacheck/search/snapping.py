"""Turns floats into exact witnesses."""

from fractions import Fraction

import numpy as np

from lemmacheck.certify import certify


def nominate(claim, instance, point, findings, method):
    text = np.frompyfunc(lambda x: str(Fraction(x).limit_denominator(10**9)), 1, 1)
    witness = {name: np.asarray(text(x)).tolist() for name, x in point.items()}
    return findings.record(certify(claim, witness, instance=instance, most_bits=512), method)
