"""The sweep operator, with which both Gibbs samplers move between regressions."""

import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def sweep(matrix: np.ndarray, start: int, stop: int, sign: int) -> int:
    """Bring columns into the regression (sign 1) or take them out (−1). Returns how many."""
    for column in range(start, stop):
        pivot, row = matrix[column, column], matrix[column].copy()
        for i in range(len(row)):
            ratio = row[i] / pivot
            for j in range(len(row)):
                matrix[i, j] -= ratio * row[j]
        for i in range(len(row)):
            matrix[i, column] = matrix[column, i] = sign * row[i] / pivot
        matrix[column, column] = -1 / pivot
    return stop - start
