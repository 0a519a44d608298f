"""Tuning curves whose Fisher information is known in closed form, to test the estimator on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ive
from torch import Tensor

from duckrabbit.studies.orientation import fisher


@dataclass(frozen=True)
class Population:
    """f = g(φ) exp(κ (cos 2(θ - φ) - 1)) for evenly spread φ, with g² = 1 + `cardinal` cos 4φ."""

    neurons: int = 64
    kappa: float = 4.0
    cardinal: float = 0.8

    def respond(self, angles: Tensor) -> list[Tensor]:
        preferred = fisher.half_turn(self.neurons)
        gain = (1 + self.cardinal * (4 * preferred).cos()).sqrt()
        curves = gain * (self.kappa * ((2 * (angles[:, None] - preferred)).cos() - 1)).exp()
        return [curves.float()]  # As a backbone's are, so that rounding is part of the test.

    def information(self, angles: fisher.Floats) -> fisher.Floats:
        """The sum over neurons is an integral of sines and exp(2κ cos): Bessel functions."""
        i0, i2, i4 = ive([0, 2, 4], 2 * self.kappa)
        shape = (i0 - i2) / 2 + self.cardinal * np.cos(4 * angles) * (2 * i2 - i0 - i4) / 4
        return np.asarray(4 * self.kappa**2 * self.neurons * shape)

    def estimator_error(self) -> float:
        """The greatest relative error, over angles and the two step sizes that the study uses."""
        angles = fisher.half_turn(90)
        estimates = [
            fisher.information(fisher.derivatives(self.respond, angles, step))
            for step in (fisher.GABOR_STEP, fisher.LINE_STEP)
        ]
        return float(np.abs(estimates / self.information(angles.numpy()) - 1).max())
