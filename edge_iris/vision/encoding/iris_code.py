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
    each_turned,
    only_rows,
    turned,
)
from edge_iris.vision.encoding.coder import Signs, signs_of
from edge_iris.vision.encoding.elastic import elastic_evidence
from edge_iris.vision.encoding.evenness import SURE_ODDS, clear_rows, may_share_print
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS, Strip
from edge_iris.vision.threshold import MAX_SHIFT, STRANGER_SPREAD

Floats = NDArray[np.floating]
CODE_FIELDS = [
    ("planes", "u1", PLANES_SHAPE),
    ("weight", "<f4"),
    ("print_odds", "<f2"),
    ("clear_rows", "<u2"),
]
CodeRecords = NDArray[np.void]  # With at least CODE_FIELDS.

SHIFTS = np.arange(-MAX_SHIFT, MAX_SHIFT + 1)
_LEAST_BITS = BANDS * ROWS * COLUMNS // 16
_SHARP_ROWS_ALIKE, _SHARP_REPETITION = 0.35, 4.4  # Few images in focus exceed either.
_NO_PRINT = -7.0  # The lowest log odds that count, so that one eye cannot vouch for another.
_PROMISING = 3.4  # Rigid evidence that earns a closer look. One stranger in 100 shows as much.
_HARMLESS = 4.2  # Far too little for any match, whether it is even or not.
_AMPLE = 14.0  # Nearly twice what the largest site asks for, so a closer look could add nothing.
_AT_ONCE = 512  # Codes handled at a time, so that the work stays in the processor's cache.
_ELASTIC_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class IrisCode:
    planes: Planes
    weight: float  # Lower the more that neighbouring bits repeat each other, and so prove less.
    print_odds: float  # The log odds that the eye wore a patterned contact lens.
    clear_rows: int  # How many rows such a lens would have left clear.

    @classmethod
    def of(cls, signs: Signs, print_odds: float = _NO_PRINT, clear_rows: int = ROWS) -> "IrisCode":
        by_column = signs.reshape(-1, COLUMNS).T.copy()
        planes = np.packbits([by_column > 0, by_column < 0]).reshape(PLANES_SHAPE)
        return cls(planes, _weight(signs), float(np.float16(print_odds)), clear_rows)

    @property
    def fields(self) -> tuple[Planes, float, float, int]:
        """The values of CODE_FIELDS."""
        return self.planes, self.weight, self.print_odds, self.clear_rows

    def signs(self) -> Signs:
        positive, negative = np.unpackbits(self.planes, axis=-1).astype(np.int8)
        return np.asarray((positive - negative).T.reshape(BANDS, ROWS, COLUMNS))


def code_of(record: np.void) -> IrisCode:
    return IrisCode(
        record["planes"],
        float(record["weight"]),
        float(record["print_odds"]),
        int(record["clear_rows"]),
    )


def code_records(codes: Iterable[IrisCode]) -> CodeRecords:
    return np.array([code.fields for code in codes], CODE_FIELDS)


def encode(strip: Strip) -> IrisCode:
    signs, row_odds = signs_of(strip)
    odds, clear = max(float(row_odds.max()), _NO_PRINT), clear_rows(row_odds, strip.dilation)
    if odds > SURE_ODDS:
        # Left in, the print would line up an eye's images, and make a site's wearers look alike.
        signs[:, clear:] = 0
    return IrisCode.of(signs, odds, clear)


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
    repetition = 2 * float(np.vdot(power, power)) / power.size
    return weight_for(repetition, float(np.vdot(padded[:, 1:], padded[:, :-1])) / known)


def weight_for(repetition: float, rows_alike: float) -> float:
    """Blurred strangers spread more than the formula says. Blur makes neighbouring rows alike."""
    blur = 1.6 * max(rows_alike - _SHARP_ROWS_ALIKE, 0)
    blur += 0.4 * max(repetition / _SHARP_REPETITION - 1, 0)
    weight: float = 1.022 * repetition**-0.28 / (1 + blur)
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
    promising = np.argwhere(evidence >= _PROMISING)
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
    """Each pair's evidence: that of the clear rows alone, if the two may share a lens's print."""
    # The sectors are always those of the same one of a pair, so that its order cannot matter.
    swap = (others["weight"] < ones["weight"])[:, None]
    pair = ones["planes"], others["planes"]
    first, second = (np.where(swap[..., None, None], *each) for each in (pair[::-1], pair))
    by_shift, weights = (
        np.where(swap, by_shift[:, ::-1], by_shift),
        ones["weight"] * others["weight"],
    )
    evidence = _elastic_if_in_doubt(first, second, by_shift, weights)
    if evidence.max() <= _HARMLESS:
        return evidence
    lined_up = each_turned(first, SHIFTS[by_shift.argmax(axis=1, keepdims=True)])[:, 0]
    odds, clear = (np.array([ones[name], others[name]]) for name in ("print_odds", "clear_rows"))
    if (printed := may_share_print(lined_up, second, odds, clear) & (evidence > _HARMLESS)).any():
        rows = np.arange(ROWS) < clear.max(axis=0)[printed, None]
        first, second = (only_rows(each[printed], rows) for each in (first, second))
        # A lens turns on the eye, so the inner iris needs a rotation of its own.
        by_shift = np.array(list(map(_by_shift, first, second, weights[printed])))
        evidence[printed] = _elastic_if_in_doubt(first, second, by_shift, weights[printed])
    return evidence


def _elastic_if_in_doubt(ones: Planes, others: Planes, by_shift: Floats, weights: Floats) -> Floats:
    evidence = by_shift.max(axis=1)
    if (doubt := (evidence >= _PROMISING) & (evidence < _AMPLE)).any():
        evidence[doubt] = elastic_evidence(
            ones[doubt], others[doubt], by_shift[doubt], weights[doubt]
        )
    return np.asarray(evidence)
