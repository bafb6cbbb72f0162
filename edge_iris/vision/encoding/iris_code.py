"""The iris code that confirms a match, and the distance between two of them."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import (
    BANDS,
    PLANES_SHAPE,
    Planes,
    agreement,
    only_rows,
    turned,
)
from edge_iris.vision.encoding.coder import Signs, signs_of
from edge_iris.vision.encoding.elastic import elastic_fit
from edge_iris.vision.encoding.evenness import clear_rows, holds_across_iris, plainly_holds
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip
from edge_iris.vision.threshold import MAX_SHIFT, STRANGER_SPREAD

Floats = NDArray[np.floating]
CODE_FIELDS = [("planes", "u1", PLANES_SHAPE), ("weight", "<f4"), ("dilation", "<f4")]
CodeRecords = NDArray[np.void]  # With at least CODE_FIELDS.

SHIFTS = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)
_LEAST_BITS = BANDS * ROWS * COLUMNS // 16
_USUAL_BITS = 4000
_PROMISING = 3.4  # Rigid evidence that earns a closer look. One stranger in 100 shows as much.
_HARMLESS = 4.2  # Far too little for any match, whether it is even or not.
_AMPLE = 14.0  # Nearly twice what the largest site asks for, so a closer look could add nothing.
_AT_ONCE = 512  # Codes handled at a time, so that the work stays in the processor's cache.
_ELASTIC_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class IrisCode:
    planes: Planes
    weight: float  # Lower the more that neighbouring bits repeat each other, and so prove less.
    dilation: float  # The pupil's radius over the iris's.

    @classmethod
    def of(cls, signs: Signs, dilation: float) -> "IrisCode":
        by_column = signs.reshape(-1, COLUMNS).T.copy()
        planes = np.packbits([by_column > 0, by_column < 0]).reshape(PLANES_SHAPE)
        return cls(planes, _weight(signs), dilation)

    @property
    def fields(self) -> tuple[Planes, float, float]:
        """The values of CODE_FIELDS."""
        return self.planes, self.weight, self.dilation

    def signs(self) -> Signs:
        positive, negative = np.unpackbits(self.planes, axis=-1).astype(np.int8)
        return np.asarray((positive - negative).T.reshape(BANDS, ROWS, COLUMNS))


def code_of(record: np.void) -> IrisCode:
    return IrisCode(record["planes"], float(record["weight"]), float(record["dilation"]))


def code_records(codes: Iterable[IrisCode]) -> CodeRecords:
    return np.array([code.fields for code in codes], CODE_FIELDS)


def encode(strip: Strip) -> IrisCode:
    return IrisCode.of(signs_of(strip), strip.dilation)


def _weight(signs: Signs) -> float:
    """The factor that gives strangers' evidence a spread of 1, whatever the sensor or blur.

    Over n bits of unrelated codes with autocorrelations a and b, the surplus of agreeing bits has
    variance n sum(a b), which is at most n sqrt(sum(a^2) sum(b^2)). So each code carries
    about sum(a^2)^(-1/4), found from its power spectrum.
    """
    known = np.count_nonzero(signs)
    if not known:
        return 0.0
    padded = np.zeros((BANDS, 3 * ROWS // 2, COLUMNS), np.float32)
    padded[:, :ROWS] = signs
    coarse, fine = (cv2.mulSpectrums(each, each, 0, conjB=True) for each in map(cv2.dft, padded))
    power = (coarse + fine) / known
    # OpenCV's packed spectrum holds one of each two mirrored frequencies.
    return weight_for(2 * float(np.vdot(power, power)) / power.size, float(known))


def weight_for(repetition: float, known: float) -> float:
    """Strangers spread a little more than the formula says if blurred, or under heavy lids."""
    weight: float = 0.803 * repetition**-0.33 * min(known, _USUAL_BITS) ** 0.04
    return weight


def distance(one: IrisCode, other: IrisCode) -> float:
    """0.5 for unrelated eyes, and lower the more surely they are the same."""
    return float(distances(one, code_records([other]))[0])


def distances(
    code: IrisCode, records: CodeRecords, closest: int | None = None
) -> NDArray[np.float32]:
    """The distance from `code` to each of many codes.

    A search may save time by asking for the `closest` few alone. All others then count as 0.5.
    """
    by_shift = evidence_by_shift(code, records)
    if closest is not None:
        by_shift[np.argsort(-by_shift.max(axis=1))[closest:]] = 0
    return np.asarray(distances_given(code_records([code]), records, by_shift[None])[0])


def evidence_by_shift(code: IrisCode, records: CodeRecords) -> Floats:
    """The rigid evidence for each of many codes (rows), at each shift of `code` (columns)."""
    turns, weights = turned(code.planes, SHIFTS), np.float32(code.weight) * records["weight"]
    by_shift = np.empty((len(records), len(SHIFTS)), np.float32)
    for start in range(0, len(records), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        by_shift[some] = rigid_evidence(*agreement(turns, records["planes"][some]), weights[some])
    return by_shift


def rigid_evidence(surplus: Floats, compared: Floats, weights: Floats) -> Floats:
    """In strangers' spreads. The counts have a last axis of shifts, which `weights` lacks."""
    spreads = surplus / np.sqrt(np.maximum(compared, 1)) * (compared >= _LEAST_BITS)
    return np.asarray(spreads * weights[..., None])


def distances_given(
    ones: CodeRecords, others: CodeRecords, by_shift: Floats
) -> NDArray[np.float32]:
    """The table of distances, from that of rigid evidence. Pairs in doubt get a closer look."""
    evidence = by_shift.max(axis=2)
    doubtful = evidence >= _PROMISING
    for row, column in np.argwhere(evidence >= _AMPLE).tolist():
        one = turned(ones["planes"][row], SHIFTS[by_shift[row, column].argmax(keepdims=True)])[0]
        doubtful[row, column] = not plainly_holds(one, others["planes"][column])
    promising = np.argwhere(doubtful)
    for start in range(0, len(promising), _ELASTIC_AT_ONCE):
        rows, columns = promising[start : start + _ELASTIC_AT_ONCE].T
        evidence[rows, columns] = _closer_look(ones[rows], others[columns], by_shift[rows, columns])
    return np.asarray(np.maximum(0.5 - STRANGER_SPREAD * evidence, 0), np.float32)


def best_shift(code: IrisCode, reference: IrisCode) -> int:
    """The columns by which to roll `code` to line it up with `reference`."""
    return int(SHIFTS[_by_shift(code.planes, reference.planes, 1.0).argmax()])


def inner_distance(code: IrisCode, reference: IrisCode) -> float:
    """Of the inner half of the rows alone, held rigid at the rotation that suits the whole."""
    inner = only_rows(reference.planes, np.arange(ROWS) < ROWS // 2)
    by_shift = _by_shift(code.planes, inner, code.weight * reference.weight)
    return 0.5 - STRANGER_SPREAD * float(by_shift[best_shift(code, reference) + MAX_SHIFT])


def _by_shift(one: Planes, other: Planes, weight: float) -> Floats:
    counts = agreement(turned(one, SHIFTS), other[None])
    return np.asarray(rigid_evidence(*counts, np.array([weight], np.float32))[0])


def _closer_look(ones: CodeRecords, others: CodeRecords, by_shift: Floats) -> Floats:
    """Each pair's elastic evidence: that of the inner iris alone, if the match is uneven."""
    # The sectors are always those of the same one of a pair, so that its order cannot matter.
    swap = (others["weight"] < ones["weight"])[:, None]
    pair = ones["planes"], others["planes"]
    first, second = (np.where(swap[..., None, None], *each) for each in (pair[::-1], pair))
    weights = ones["weight"] * others["weight"]
    fit = elastic_fit(first, second, np.where(swap, by_shift[:, ::-1], by_shift), weights)
    dilation = np.maximum(ones["dilation"], others["dilation"])
    evidence = fit.evidence
    uneven = (evidence > _HARMLESS) & ~holds_across_iris(fit, dilation)
    if uneven.any():
        # A lens turns on the eye, so the inner iris needs a rotation of its own.
        clear = clear_rows(dilation[uneven])
        first, second = (only_rows(each[uneven], clear) for each in (first, second))
        by_shift = np.array(list(map(_by_shift, first, second, weights[uneven])))
        rigid, elastic = by_shift.max(axis=1), elastic_fit(first, second, by_shift, weights[uneven])
        evidence[uneven] = np.where(rigid >= _PROMISING, elastic.evidence, rigid)
    return evidence
