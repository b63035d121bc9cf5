"""Target densities, each written once for NumPy, Numba and JAX. `xp` is the array library."""

import numpy as np

SCALES = np.geomspace(0.1, 10, 10)
COVARIANCE = (0.9 + 0.1 * np.eye(10)) * np.outer(SCALES, SCALES)
PRECISION = np.linalg.inv(COVARIANCE)
# Rubin (1981): the coaching effects in eight schools, and their standard errors.
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def densities(xp):
    """For each name, the number of dimensions and the log density of a vector."""

    def two_modes(x):
        return xp.logaddexp(xp.log(0.3) - 0.5 * (x[0] + 3) ** 2, xp.log(0.7) - 0.5 * (x[0] - 3) ** 2)

    def gaussian(x):
        return -0.5 * (x @ (PRECISION @ x))

    def banana(x):
        return -0.5 * (x[0] ** 2 + (x[1] - x[0] ** 2) ** 2 / 0.25)

    def student(x):
        return -2 * xp.log1p(x[0] ** 2 / 3)

    def schools(x):  # not centred: the mean, the log of the spread, and each school's standard score
        spread = xp.exp(x[1])
        misfit = (EFFECTS - x[0] - spread * x[2:]) / ERRORS
        return x[1] - xp.log1p((spread / 5) ** 2) - 0.5 * ((x[0] / 5) ** 2 + x[2:] @ x[2:] + misfit @ misfit)

    return {
        "two modes": (1, two_modes),
        "10-dimensional Gaussian": (10, gaussian),
        "banana": (2, banana),
        "Student t": (1, student),
        "eight schools": (10, schools),
    }
