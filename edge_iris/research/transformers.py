"""Both papers' feature extractors as scikit-learn transformers.

Each takes a sequence of eye images, as paths or arrays like the rest of the library, and gives one
row of features for each. They learn nothing, so `fit` is optional and no test image can leak.
"""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from edge_iris.errors import ImageError
from edge_iris.library.reading import EyeImage, name_of, pictures_in
from edge_iris.research.azizi import features as azizi
from edge_iris.research.azizi import strip
from edge_iris.research.kadim import features as kadim
from edge_iris.vision.channel import to_grey
from edge_iris.vision.eye import Eye
from edge_iris.vision.pipeline import read_eye

Floats = NDArray[np.floating[Any]]


class _EyeTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Iterable[EyeImage], y: object = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class KadimFeatures(_EyeTransformer):
    """The six features that Kadim keeps, or with `all_features` all 30, at `levels` levels."""

    def __init__(self, levels: int = kadim.LEVELS, all_features: bool = False) -> None:
        self.levels = levels
        self.all_features = all_features

    def transform(self, X: Iterable[EyeImage]) -> Floats:
        if not 2 <= self.levels <= 256:
            raise ValueError(f"levels must be from 2 to 256, not {self.levels}")

        def describe(image: NDArray[np.uint8], eye: Eye) -> Floats:
            bands = kadim.to_ihs(kadim.cut_patch(image, eye))
            return kadim.iris_code(kadim.matrices(bands, self.levels))[self._kept()]

        return _rows(X, describe)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(kadim.NAMES, object)[self._kept()]

    def _kept(self) -> list[int]:
        return list(range(len(kadim.NAMES)) if self.all_features else kadim.SIX)


class AziziFeatures(_EyeTransformer):
    """Azizi and Pourreza's contourlet vector of `length` 21 or 56."""

    def __init__(self, length: int = 56, quantiser: azizi.Quantiser = azizi.QUANTISER) -> None:
        self.length = length
        self.quantiser = quantiser

    def transform(self, X: Iterable[EyeImage]) -> Floats:
        if self.length not in azizi.PARTS:
            raise ValueError(f"length must be 21 or 56, not {self.length}")

        def describe(image: NDArray[np.uint8], eye: Eye) -> Floats:
            centred = strip.centre(to_grey(image), eye)
            rows = strip.rubber_sheet(centred, strip.noise(centred))[strip.MIDDLE_ROWS]
            return azizi.vector(azizi.coefficient_matrices(rows, self.length), self.quantiser)

        return _rows(X, describe)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        parts = azizi.PARTS[self.length]
        return np.array([f"{name} ({part})" for part in parts for name in azizi.FEATURES], object)


def _rows(
    images: Iterable[EyeImage], describe: Callable[[NDArray[np.uint8], Eye], Floats]
) -> Floats:
    rows = []
    for index, source in enumerate(images):
        image = pictures_in(source)[0]
        reading = read_eye(image)
        if reading is None:
            raise ImageError(f"no iris was found in {name_of(source, f'image {index}')}")
        rows.append(describe(image, reading.eye))
    return np.array(rows)
