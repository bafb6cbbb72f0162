"""The paper's enrolment and identification: min-max scaling, k-means and minimum distance.

Forward selection clusters every eye again for some 600 subsets of features in each fold of each
draw. So all of them are clustered at once, along leading axes, which scikit-learn cannot do.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MOST_ROUNDS = 50
# A feature that varies less than this is constant but for rounding, which scaling would magnify.
_CONSTANT = 1e-6


def min_max(codes: Floats, enrolled: Floats) -> Floats:
    """Equation 11: scale each feature to the range that it has among the enrolled, and clip."""
    table = enrolled.reshape(-1, enrolled.shape[-1])
    span = np.ptp(table, axis=0)
    scaled = (codes - table.min(axis=0)) / np.where(span > _CONSTANT, span, np.inf)
    return np.asarray(np.clip(scaled, 0, 1))


def mean_template(codes: Floats) -> Floats:
    """The paper's traditional method. Codes (..., n, features) give (..., 1, features)."""
    return np.asarray(codes.mean(axis=-2, keepdims=True))


def two_means(codes: Floats, rng: np.random.Generator) -> Floats:
    """Lloyd's k-means from two random codes. Codes (..., n, features) give (..., 2, features)."""
    if codes.shape[-2] <= 2:
        return codes
    centroids = codes[..., rng.choice(codes.shape[-2], 2, replace=False), :]
    for _ in range(_MOST_ROUNDS):
        first = _squared_distances(codes, centroids).argmin(axis=-1) == 0
        members = np.stack([first, ~first], axis=-2).astype(np.float64)
        counts = members.sum(axis=-1, keepdims=True)
        moved = np.where(counts > 0, members @ codes / np.maximum(counts, 1), centroids)
        if np.array_equal(moved, centroids):
            break
        centroids = moved
    return centroids


def distances(queries: Floats, templates: Floats) -> Floats:
    """Equation 12, to each eye's nearer template.

    Queries (..., q, features) and templates (..., eyes, k, features) give (..., q, eyes).
    """
    each = [
        _squared_distances(queries, templates[..., index, :])
        for index in range(templates.shape[-2])
    ]
    return np.asarray(np.sqrt(np.maximum(np.minimum.reduce(each), 0)))


def _squared_distances(a: Floats, b: Floats) -> Floats:
    lengths_a, lengths_b = np.einsum("...f,...f", a, a), np.einsum("...f,...f", b, b)
    cross = a @ np.swapaxes(b, -1, -2)
    return np.asarray(lengths_a[..., :, None] + lengths_b[..., None, :] - 2 * cross)
