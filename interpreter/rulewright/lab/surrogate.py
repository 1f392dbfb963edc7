"""Gaussian-process regression: what a statistic would be at settings that have not been played, and how surely."""

import numpy as np

from rulewright.lab.accumulators import Numbers

_LENGTH = 0.35
"""How far apart two settings can be, as a share of each knob's range, and still tell of each other."""
_ROUGHNESS = 0.002
"""The share of the variance that is each setting's own, as rules have cliffs."""


def predict(played: Numbers, values: Numbers, errors: Numbers, wanted: Numbers) -> tuple[Numbers, Numbers]:
    """The means and deviations at some settings, which are rows of numbers from 0 to 1.

    `values` and their standard `errors` have a row for each setting that was played, and a column for each statistic.
    """
    among, toward, own = _kernel(played, played), _kernel(wanted, played), _diagonal(wanted)
    means, deviations = np.empty((2, len(wanted), values.shape[1]))
    for column, (seen, noise) in enumerate(zip(values.T, errors.T**2, strict=True)):
        level = np.average(seen, weights=1 / (noise + noise.mean()))
        scale = max(float(np.mean((seen - level) ** 2 - noise)), float(noise.min()) / 4)
        weights = np.linalg.solve(among + np.diag(noise / scale), toward.T)
        means[:, column] = level + (seen - level) @ weights
        deviations[:, column] = np.sqrt(scale * np.maximum(own - (toward * weights.T).sum(axis=1), 0))
    return means, deviations


def _kernel(some: Numbers, others: Numbers) -> Numbers:
    """A trend in each knob, a curve in each, and a little of their joint effect."""
    gaps = ((some[:, None] - others[None]) / _LENGTH) ** 2
    trend = (some - 0.5) @ (others - 0.5).T
    joint = np.exp(-gaps.sum(axis=2) / 2 / some.shape[1] ** 0.5)
    return np.asarray(4 * trend + np.exp(-gaps / 2).sum(axis=2) / 2 + joint / 2 + _ROUGHNESS * (gaps.sum(axis=2) == 0))


def _diagonal(settings: Numbers) -> Numbers:
    return np.asarray(4 * ((settings - 0.5) ** 2).sum(axis=1) + (settings.shape[1] + 1) / 2 + _ROUGHNESS)
