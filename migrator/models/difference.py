"""Measures how far two results of a model lie apart, and says how far they may."""

import math

import numpy as np

from runtime.graph import Array

TOLERANCE = 1e-4


@np.errstate(invalid="ignore")
def relative_difference(got: Array, wanted: Array) -> float:
    """Returns the largest error relative to 1 + |wanted|. Masked logits are near -1e8, so it cannot be absolute.

    It is infinite if the shapes differ, or if a value that is not finite has no equal.
    """
    if np.shape(got) != np.shape(wanted):
        return math.inf
    a, b = np.asarray(got, np.float64), np.asarray(wanted, np.float64)
    errors = np.abs(a - b) / (1 + np.abs(b))
    if math.isfinite(largest := float(errors.max(initial=0))):
        return largest
    errors = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, errors)
    return float(np.where(np.isnan(errors), np.inf, errors).max(initial=0))
