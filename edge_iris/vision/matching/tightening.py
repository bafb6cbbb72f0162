"""Checks the threshold against a site's own strangers, and tightens it as they require.

The outcome is written into the eyes' records, as hidden bits and a lower weight. So it goes with
each eye into any gallery or bundle, also one that holds no other eye of the site.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import BANDS
from edge_iris.vision.encoding.iris_code import IrisCode, code_of, distance, distances
from edge_iris.vision.encoding.template import EnrolledEye, EyeRecords, records_of
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS
from edge_iris.vision.matching.likeness import (
    FALSE_ALARM_RATE,
    SECTORS,
    Indices,
    alike_groups,
    local_evidence,
    match_throughout,
)
from edge_iris.vision.threshold import distance_at, evidence_of, stranger_rate

_SAMPLE_EYES = 48
_RINGS = 4
_SHARES_HIDDEN = (0, 0.1, 0.2, 0.3, 0.4)
_MARGIN, _FEW_PAIRS_MARGIN = 1.1, 0.8
_HARMLESS_REACH = 1.15  # Picking the likest eyes of a clean site gives up to this.
_CLEAR_LEAD, _SHARE_NEEDED_IF_CLEAR = 1.5, 0.75
_BEYOND_REFLECTIONS = 0.35  # A wide scene makes strangers match throughout, but seldom this well.


@dataclass(frozen=True, slots=True)
class Tightening:
    """Of each of `eyes`, only the bits in `kept` count, and they must prove `factor` times more."""

    eyes: Indices
    kept: bytes
    factor: float


def tightenings(records: EyeRecords) -> list[Tightening]:
    """Give it all of a site's eyes, in the order of their enrolment. Most sites need none."""
    # One template held many times tells nothing of strangers.
    codes = [hash(planes.tobytes()) for planes in records["planes"]]
    _, firsts, kinds = np.unique(codes, return_index=True, return_inverse=True)
    places = np.sort(firsts)
    unique, needed = records[places], []
    for group in alike_groups(unique):
        sample = unique[group.strangers[:: math.ceil(len(group.strangers) / _SAMPLE_EYES)]]
        if group.unmistakable or _break_the_model(sample, len(unique)):
            kept, factor = _least_costly(sample)
            eyes = np.flatnonzero(np.isin(kinds, kinds[places[group.members]]))
            needed.append(Tightening(eyes, kept.tobytes(), factor))
    return needed


def tightened(records: EyeRecords, needed: Iterable[Tightening]) -> EyeRecords:
    """A copy, unless nothing is needed."""
    for each in needed:
        records = records.copy()
        records["planes"][each.eyes] &= np.frombuffer(each.kept, np.uint8).reshape(COLUMNS, -1)
        records["weight"][each.eyes] /= each.factor
    return records


def still_matching(
    code: IrisCode, matches: Sequence[EnrolledEye], others: Sequence[EnrolledEye], limit: float
) -> list[bool]:
    """Which of `matches` are no effect of a reflection, going by the pairs among all those given.

    A reflection brings `code` near to many eyes, and identity to one. So an eye that stands well
    clear of the rest may fall short of `limit` by about the margin that tightening adds.
    """
    records = records_of([*matches, *others])
    records = tightened(records, tightenings(records))
    evidence = np.array([evidence_of(apart) for apart in distances(code, records)])
    needed = evidence_of(limit)

    def holds(n: int) -> bool:
        clear = evidence[n] > _CLEAR_LEAD * np.delete(evidence, n).max(initial=0)
        if evidence[n] >= needed * (_SHARE_NEEDED_IF_CLEAR if clear else 1):
            return True
        # Many copies of one eye would be taken for a reflection.
        known = matches[n].code
        return distance(code, known) <= _BEYOND_REFLECTIONS and match_throughout(code, known)

    return [holds(n) for n in range(len(matches))]


def _break_the_model(strangers: EyeRecords, site_eyes: int) -> bool:
    closest = _closest_first(strangers)
    by_chance = stranger_rate(closest[0]) * math.comb(site_eyes, 2)
    return by_chance < FALSE_ALARM_RATE or _reach(closest, 0.02) > _HARMLESS_REACH


def _least_costly(strangers: EyeRecords) -> tuple[NDArray[np.uint8], float]:
    """The bits to keep and the factor that they need, chosen to leave owners the most evidence."""
    evidence = local_evidence(strangers, strangers, _RINGS)
    one, other = np.triu_indices(len(strangers), 1)
    heat = np.square(evidence[..., one, other]).mean(axis=(0, 3))
    heat += np.roll(heat, -1, axis=1)
    # A match must hold in the inner iris, so the cooler half of that ring is never hidden.
    heat[0, heat[0] <= np.median(heat[0])] = 0
    margin, choices = _MARGIN + _FEW_PAIRS_MARGIN / math.sqrt(len(one)), []
    for share in _SHARES_HIDDEN:
        kept, masked = _as_planes(heat <= np.quantile(heat, 1 - share)), strangers.copy()
        masked["planes"] &= kept
        closest = _closest_first(masked)
        factor = margin * max(_reach(closest, 0.02), _reach(closest, 0.005), 1)
        choices.append((math.sqrt(np.bitwise_count(masked["planes"]).sum()) / factor, kept, factor))
    return max(choices, key=lambda choice: choice[0])[1:]


def _as_planes(cells: NDArray[np.bool_]) -> NDArray[np.uint8]:
    bits = cells.repeat(ROWS // _RINGS, axis=0).repeat(COLUMNS // SECTORS, axis=1)
    return np.packbits(np.tile(bits, (BANDS, 1)).T, axis=1)


def _closest_first(strangers: EyeRecords) -> list[float]:
    rows = [distances(code_of(strangers[n]), strangers[:n]) for n in range(1, len(strangers))]
    return sorted(np.concatenate(rows).tolist())


def _reach(closest: list[float], share: float) -> float:
    """How many times the modelled evidence the closest `share` of the pairs show."""
    rank = int(share * len(closest))
    modelled = distance_at((rank + 1) / (len(closest) + 1))
    return evidence_of(closest[rank]) / evidence_of(modelled)
