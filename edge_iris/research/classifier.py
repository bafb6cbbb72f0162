"""The door's own method as a scikit-learn classifier."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from edge_iris.library.gallery import Gallery
from edge_iris.library.reading import UNREADABLE, EyeSource, UnusableImage, read_many
from edge_iris.vision.encoding.template import Template
from edge_iris.vision.matching.same_eye import group_by_eye

_UNRELATED = 0.5  # The distance between eyes that have nothing in common.


class IrisClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Enrols the training images, and identifies others at a door's threshold.

    A label may be a person or an eye, because each label's images are first sorted into eyes.
    Strangers and refused images are predicted as `unknown`, which is -1 if the labels are numbers
    and "unknown" if they are not.
    """

    def __init__(self, unknown: object = None) -> None:
        self.unknown = unknown

    def fit(self, X: Iterable[EyeSource], y: ArrayLike) -> Self:
        """Images that a door would refuse are left out, and `refused_` holds their indices."""
        read, labels = _read(X), column_or_1d(y)
        check_consistent_length(read, labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        usual = "unknown" if isinstance(self.classes_[0], str) else -1
        self.unknown_ = usual if self.unknown is None else self.unknown
        if self.unknown_ in self.classes_.tolist():
            raise ValueError(f"{self.unknown_!r} is a label, so give `unknown` another value.")
        self.refused_ = np.flatnonzero([not eyes for eyes in read])
        by_label: dict[int, list[Template]] = {}
        for number, eyes in zip(numbers.tolist(), read, strict=True):
            by_label.setdefault(number, []).extend(eyes[:1])
        self._gallery = Gallery()
        for number, templates in by_label.items():
            for eye in group_by_eye(templates, lambda each: each.code):
                self._gallery.add(number, eye)
        return self

    def predict(self, X: Iterable[EyeSource]) -> NDArray[Any]:
        check_is_fitted(self)
        found = (next(filter(None, map(self._gallery.identify, eyes)), None) for eyes in _read(X))
        answers = [*self.classes_.tolist(), self.unknown_]
        # Numbers beside a string would all become strings, unless they are kept as objects.
        mixed = isinstance(answers[0], str) != isinstance(self.unknown_, str)
        numbers = np.array([each.name if each else -1 for each in found], np.intp)
        return np.array(answers, object if mixed else None)[numbers]

    def decision_function(self, X: Iterable[EyeSource]) -> NDArray[np.float64]:
        """0.5 less the distance to each class. With two classes, the second's less the first's."""
        check_is_fitted(self)
        read = _read(X)
        scores = np.zeros((len(read), len(self.classes_)))
        for row, eyes in zip(scores, read, strict=True):
            for number, distance in self._gallery.distances(*eyes).items() if eyes else ():
                row[int(number)] = _UNRELATED - distance
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


def _read(images: Iterable[EyeSource]) -> list[list[Template]]:
    """A poor picture has no eyes. A file that cannot be read is a mistake, and not a miss."""
    read = read_many(images)
    for each in read:
        if isinstance(each, UnusableImage) and each.reason.startswith(UNREADABLE):
            raise each
    return [[] if isinstance(each, UnusableImage) else each for each in read]
