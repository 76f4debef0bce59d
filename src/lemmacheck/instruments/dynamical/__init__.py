"""Instruments for training dynamics: spectra, sharpness, attractors, dimensions and rank correlations."""

from lemmacheck.instruments.dynamical.attractors import (
    Attractor,
    LyapunovSpectrum,
    lyapunov_spectrum,
    pullback_attractor,
)
from lemmacheck.instruments.dynamical.boxes import BoxDimension, box_dimension
from lemmacheck.instruments.dynamical.estimators import (
    SpectralDimension,
    sd_exact,
    sd_kde,
    sd_ps,
    sd_rank_averaged,
    sd_slq,
)
from lemmacheck.instruments.dynamical.lifetimes import lifetime_sum, ph_dimension
from lemmacheck.instruments.dynamical.ranks import GranulatedKendall, granulated_kendall, kendall
from lemmacheck.instruments.dynamical.sharpness import rds_sharpness, sharpness_dimension
from lemmacheck.instruments.dynamical.spectra import Operator, Spectra, exact_spectra, lanczos_spectra
from lemmacheck.instruments.dynamical.uncertainty import Measurement

__all__ = [
    "Attractor",
    "BoxDimension",
    "GranulatedKendall",
    "LyapunovSpectrum",
    "Measurement",
    "Operator",
    "Spectra",
    "SpectralDimension",
    "box_dimension",
    "exact_spectra",
    "granulated_kendall",
    "kendall",
    "lanczos_spectra",
    "lifetime_sum",
    "lyapunov_spectrum",
    "ph_dimension",
    "pullback_attractor",
    "rds_sharpness",
    "sd_exact",
    "sd_kde",
    "sd_ps",
    "sd_rank_averaged",
    "sd_slq",
    "sharpness_dimension",
]
