"""The paper's three classifiers, with their scaling and tuning."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.intp]

KNN, POLYNOMIAL, RBF = CLASSIFIERS = ("KNN", "SVM, polynomial", "SVM, RBF")

_NEIGHBOURS = (1, 3, 5)
_DEGREES = (1, 2, 3)
# Multiples of 1 / features, the usual width for standardised features.
_GAMMAS = (0.03, 0.15, 0.75)
_PENALTY = 100


@dataclass(frozen=True, slots=True)
class ClassedVectors:
    """Vectors and the class of each."""

    vectors: Floats
    classes: Labels

    def where(self, keep: NDArray[np.bool_]) -> "ClassedVectors":
        return ClassedVectors(self.vectors[keep], self.classes[keep])

    def first(self, classes: int) -> "ClassedVectors":
        return self.where(self.classes < classes)


def tune(classifier: str, training: ClassedVectors, peek_at: ClassedVectors | None = None) -> float:
    """The k, degree or gamma that best recognises each class's last image from its others.

    With `peek_at`, the one that does best on those vectors instead, which no fair test allows.
    """
    last = np.append(np.diff(training.classes) != 0, True)
    inner, held_out = (
        (training, peek_at) if peek_at else (training.where(~last), training.where(last))
    )
    settings = {KNN: _NEIGHBOURS, POLYNOMIAL: _DEGREES, RBF: _GAMMAS}[classifier]
    return max(
        (each for each in settings if classifier != KNN or each <= len(inner.classes)),
        key=lambda each: recognised(fit(classifier, each, inner), held_out),
    )


def fit(classifier: str, setting: float, training: ClassedVectors) -> Pipeline:
    """Standardise the features, then train the classifier with its k, degree or gamma."""
    unit = 1 / training.vectors.shape[1]
    if classifier == KNN:
        model = KNeighborsClassifier(int(setting), weights="distance", algorithm="ball_tree")
    elif classifier == POLYNOMIAL:
        model = SVC(C=_PENALTY, kernel="poly", degree=int(setting), gamma=unit, coef0=1)
    else:
        model = SVC(C=_PENALTY, kernel="rbf", gamma=setting * unit)
    return make_pipeline(StandardScaler(), model).fit(training.vectors, training.classes)


def recognised(model: Pipeline, tested: ClassedVectors) -> float:
    """The share of the vectors that the model puts in their own class."""
    return float(np.mean(model.predict(tested.vectors) == tested.classes))


def distance_to_named_class(model: Pipeline, training: ClassedVectors, vectors: Floats) -> Floats:
    """How far each vector is from the nearest training vector of the class that the model names.

    A classifier always names somebody, so this is the number that a door would have to threshold.
    """
    known, asked = model[0].transform(training.vectors), model[0].transform(vectors)
    return np.array(
        [
            np.linalg.norm(known[training.classes == named] - vector, axis=1).min()
            for vector, named in zip(asked, model.predict(vectors), strict=True)
        ]
    )
