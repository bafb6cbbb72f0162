"""Finds enrolled eyes that are alike as strangers never are, as when all mirror one window.

A reflection keeps its place in the picture and covers part of the iris. So two codes that share one
agree, or disagree, too strongly in some sector while both are upright.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_iris.vision.encoding.bit_planes import BANDS
from edge_iris.vision.encoding.iris_code import IrisCode, best_shift, code_of, distance
from edge_iris.vision.encoding.template import EyeRecords
from edge_iris.vision.encoding.unwrap import COLUMNS, ROWS
from edge_iris.vision.threshold import evidence_of, threshold

Indices = NDArray[np.intp]
Floats = NDArray[np.float32]

SECTORS = 16
_UPRIGHT_SHIFTS = (-4, -2, 0, 2, 4)
# Strangers' likeness follows this Gumbel distribution on every sensor that was measured.
_USUAL_LIKENESS, _LIKENESS_SCALE = 1.15, 0.115
FALSE_ALARM_RATE = 0.01
_HARMLESS_LIKENESS = 1.55  # Heavy lids and haze take a clean site's likest few eyes this far.
_UNMISTAKABLE_LIKENESS = 1.85
_MOST_PAIRS, _LEAST_BLOCK = 600_000, 16
_SEEDS, _LARGEST_CORE = 24, 8
_PAIRS_TRIED_FOR_COPIES, _MOST_COPIES = 512, 2
_CHUNK = 256


@dataclass(frozen=True, slots=True)
class AlikeGroup:
    members: Indices
    strangers: Indices  # The members that are no other's copy.
    unmistakable: bool  # More alike than lids and lashes ever make a clean site's eyes.


def alike_groups(records: EyeRecords) -> list[AlikeGroup]:
    """Each group of eyes with a pattern in common.

    Up to about 770 eyes, every pair is looked at. Beyond that, each eye is paired with those
    enrolled around the same time, and a pattern found there is then sought in all.
    """
    count = len(records)
    if count < 2:
        return []
    blocks = np.array_split(np.arange(count), math.ceil(count / _block_size(count)))
    tables = [_likeness(records[block], records[block]) for block in blocks]
    pairs = _likest_pairs(tables)
    distinct = _distinct(records, [(blocks[b][i], blocks[b][j]) for b, i, j in pairs])
    groups, free = [], np.ones(count, bool)
    seeds = [(b, i, j) for b, i, j in pairs if distinct[blocks[b][[i, j]]].all()]
    for b, *seed in seeds[:_SEEDS]:
        block, allowed = blocks[b], (free & distinct)[blocks[b]]
        if allowed[seed].all() and (core := _core(tables[b], seed, allowed, len(blocks))):
            members = free & _alike_to(block[core], records)
            # Where most eyes show a pattern, the rest are likelier unlucky than free of it.
            members = free.copy() if 2 * members.sum() > free.sum() else members
            sure = bool(_among(tables[b], core).mean() > _UNMISTAKABLE_LIKENESS)
            strangers = np.flatnonzero(members & distinct)
            groups.append(AlikeGroup(np.flatnonzero(members), strangers, sure))
            free &= ~members
    return groups


def match_throughout(code: IrisCode, reference: IrisCode) -> bool:
    """Whether two eyes would match even if they agreed everywhere only as in their weakest 40%."""
    evidence, needed = evidence_of(distance(code, reference)), evidence_of(threshold(1))
    if evidence < needed:
        return False
    products = np.roll(code.signs(), best_shift(code, reference), axis=-1) * reference.signs()
    by_sector = products.reshape(BANDS * ROWS, SECTORS, -1)
    surplus, compared = by_sector.sum(axis=(0, 2)), np.abs(by_sector).sum(axis=(0, 2))
    agreement = np.sort(np.repeat(surplus / np.maximum(compared, 1), compared))
    evenness = agreement[: int(0.4 * len(agreement))].mean() / agreement.mean()
    # A reflection is seldom this even, however weak the match.
    return bool(evenness > 0.7 or evenness * evidence >= needed)


def local_evidence(ones: EyeRecords, others: EyeRecords, rings: int = 1) -> Floats:
    """Shaped (upright shift, ring, sector, one, other). Each sector counts with the one before."""
    signs, other_signs = _signs(ones, rings), _signs(others, rings)
    other_cells = _cells(other_signs).swapaxes(-1, -2)
    surplus = np.stack(
        [_cells(np.roll(signs, shift // 2, axis=2)) @ other_cells for shift in _UPRIGHT_SHIFTS]
    )
    compared = np.abs(_cells(signs)) @ np.abs(other_cells)
    surplus += np.roll(surplus, 1, axis=2)
    compared += np.roll(compared, 1, axis=1)
    # Every second column stands for two; and a sliver at a lid's edge should count for little.
    surplus *= 2 * np.outer(ones["weight"], others["weight"]) / np.sqrt(2 * compared + 50 / rings)
    return surplus


def _signs(records: EyeRecords, rings: int) -> NDArray[np.int8]:
    """Shaped (ring, eye, every second column, bit)."""
    planes = np.ascontiguousarray(records["planes"][:, :, ::2])
    bits = np.unpackbits(planes).view(np.int8).reshape(len(records), 2, -1)
    signs = (bits[:, 0] - bits[:, 1]).reshape(len(records), COLUMNS // 2, BANDS, rings, -1)
    return np.moveaxis(signs, 3, 0).reshape(rings, len(records), COLUMNS // 2, -1)


def _cells(signs: NDArray[np.int8]) -> Floats:
    return signs.reshape(*signs.shape[:2], SECTORS, -1).astype(np.float32).swapaxes(1, 2)


def _likeness(ones: EyeRecords, others: EyeRecords) -> Floats:
    """A mean of the local evidence, of either sign, that leans toward its largest values."""
    rows = []
    for start in range(0, len(ones), _CHUNK // 4):
        evidence = local_evidence(ones[start : start + _CHUNK // 4], others)
        rows.append(np.square(np.square(evidence)).mean(axis=(0, 1, 2)) ** 0.25)
    return np.concatenate(rows)


def _block_size(count: int) -> int:
    return max(_MOST_PAIRS // count, _LEAST_BLOCK)


def _likest_pairs(tables: list[Floats]) -> list[tuple[int, int, int]]:
    """The block and the two places in it, likest first."""
    size = len(tables[0])
    stacked = np.zeros((len(tables), size, size), np.float32)
    for place, table in zip(stacked, tables, strict=True):
        place[: len(table), : len(table)] = np.triu(table, 1)
    notable = np.argwhere(stacked > _HARMLESS_LIKENESS)
    order = np.argsort(-stacked[tuple(notable.T)], kind="stable")[:_PAIRS_TRIED_FOR_COPIES]
    return [(block, one, other) for block, one, other in notable[order].tolist()]


def _distinct(records: EyeRecords, pairs: list[tuple[int, int]]) -> NDArray[np.bool_]:
    """False for an eye that is an earlier one again. Four that all match show a place instead."""
    distinct, copies = np.ones(len(records), bool), Counter[int]()
    for one, other in pairs:
        possible = distinct[one] and distinct[other] and copies[one] + copies[other] < _MOST_COPIES
        if possible and match_throughout(code_of(records[one]), code_of(records[other])):
            distinct[other] = False
            copies[one] += 1 + copies[other]
    return distinct


def _core(table: Floats, seed: list[int], allowed: NDArray[np.bool_], blocks: int) -> list[int]:
    """Grows a pair by the eye likest to it, and gives the stage that chance explains worst.

    Empty if chance explains them all, given how many such groups the site holds.
    """
    group, best, least_chance = list(seed), [], math.log(FALSE_ALARM_RATE)
    while True:
        among = _among(table, group)
        ways = blocks * math.comb(len(table), len(group))
        chance = float(_log_chance(among)) + math.log(ways)
        if chance < least_chance and among.mean() > _HARMLESS_LIKENESS:
            best, least_chance = list(group), chance
        pull = table[group].sum(axis=0) * allowed
        pull[group] = 0
        if len(group) == _LARGEST_CORE or not pull.any():
            return best
        group.append(int(pull.argmax()))


def _among(table: Floats, group: list[int]) -> Floats:
    return np.asarray(table[np.ix_(group, group)][np.triu_indices(len(group), 1)])


def _alike_to(core: Indices, records: EyeRecords) -> NDArray[np.bool_]:
    chunks = (records[start : start + _CHUNK] for start in range(0, len(records), _CHUNK))
    likeness = np.hstack([_likeness(records[core], chunk) for chunk in chunks])
    alike = _log_chance(likeness) < math.log(min(1 / len(records), 0.1))
    alike[core] = True
    return alike


def _log_chance(likeness: Floats) -> NDArray[np.float64]:
    """That strangers' pairs, down the first axis, are together as alike as this (Fisher's way)."""
    excess = np.minimum((likeness.astype(np.float64) - _USUAL_LIKENESS) / _LIKENESS_SCALE, 100)
    surprise = np.maximum(-np.log(-np.expm1(-np.exp(-excess))).sum(axis=0), 1e-9)
    terms = [n * np.log(surprise) - math.lgamma(n + 1) for n in range(len(likeness))]
    return np.asarray(np.logaddexp.reduce(terms) - surprise)
