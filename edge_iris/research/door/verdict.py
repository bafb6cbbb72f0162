"""What the figures mean for somebody who is choosing a camera, in plain words."""

import math

from scipy.stats import beta

from edge_iris.research.door.comparisons import PairFigures
from edge_iris.research.door.visits import (
    LARGE_SITE_PEOPLE,
    NO_MATCH,
    NOT_ENROLLED,
    WRONG_NAME,
    DoorFigures,
)
from edge_iris.research.draws import Spread
from edge_iris.research.report import Conclusion, percent, with_interval
from edge_iris.vision.refusal import Refusal

# The share of owners that one image should let in. A real visit offers several images.
GOOD_ENOUGH = 0.9
# Resampling fewer people than this gives intervals that are too narrow to trust.
LEAST_OWNERS = 20
# Even with no miss, it takes 36 visits to put the interval above the mark.
_IMAGES_TO_ENROL, _VISITS_EACH = 3, 3
_SPREADS = 2.8  # Standard errors that clear a 95% interval four times in five.
_FINEST_GAP = 0.03  # A share nearer the mark than this would call for thousands of people.
_TOO_SMALL = "This folder is too small to support a verdict."

_ADVICE = {refusal.value: refusal.advice for refusal in Refusal} | {
    NO_MATCH: "Look at the farthest owners' pairs below, and check focus, glints and file names.",
    NOT_ENROLLED: "Put each eye's best images first, by name.",
    WRONG_NAME: "Check that no image is filed under the wrong person.",
}


def judge(door: DoorFigures, pairs: PairFigures) -> Conclusion:
    """A false match counts in a folder of any size; a pass needs enough people."""
    here, let_in = door.this_site, door.this_site.share_of_owners_let_in
    points = _points(door, pairs)
    if here.strangers_admitted or here.owners_under_another_name:
        advice = (
            "Look at the closest strangers below: most often one eye is filed under two names. "
            "If they really are different eyes, do not use this camera on a door."
        )
        return Conclusion("The door opened for the wrong person.", [*points, advice], "bad")
    if pairs.strangers_within_threshold or any(
        check.holds is False for check in pairs.model.values()
    ):
        headline = "Strangers come closer on these images than the door's threshold assumes."
        return Conclusion(headline, points, "bad")
    mark = f"the pass mark of {percent(GOOD_ENOUGH)}"
    if let_in is None:
        return Conclusion(_TOO_SMALL, [_ask_for(LEAST_OWNERS), *points], "unsure")
    owners = f"{here.owners_let_in:,} of {door.owner_visits:,} owners' images got in"
    if _surely_under_the_mark(let_in, door.owners):
        headline = f"No: the door would shut out too many owners. {owners}, against {mark}."
        return Conclusion(headline, points, "bad")
    if door.owners < LEAST_OWNERS or not door.stranger_visits:
        headline = f"{_TOO_SMALL} So far {owners}, against {mark}."
        return Conclusion(headline, [_ask_for(_owners_needed(let_in, door)), *points], "unsure")
    if let_in.low < GOOD_ENOUGH:
        headline = f"No stranger got in, and {owners}, but {mark} is not certain to be met."
        return Conclusion(headline, [_ask_for(_owners_needed(let_in, door)), *points], "unsure")
    headline = f"On these images the door lets owners in, above {mark}, and keeps strangers out."
    return Conclusion(headline, points, "good")


def _surely_under_the_mark(let_in: Spread, owners: int) -> bool:
    """With few people, each counts as one trial, for the exact (Clopper-Pearson) upper bound."""
    if owners >= LEAST_OWNERS:
        return let_in.high < GOOD_ENOUGH
    successes = let_in.mean * owners
    return successes < owners and beta.ppf(0.975, successes + 1, owners - successes) < GOOD_ENOUGH


def _owners_needed(let_in: Spread, door: DoorFigures) -> int:
    """Enough to tell today's share from the mark, at worst each person's visits being alike."""
    gap = max(abs(let_in.mean - GOOD_ENOUGH), _FINEST_GAP)
    needed = _SPREADS**2 * let_in.mean * (1 - let_in.mean) / gap**2
    return max(LEAST_OWNERS, door.owners, math.ceil(needed))


def _ask_for(owners: int) -> str:
    return (
        f"To settle it, bring {2 * owners:,} people with {_IMAGES_TO_ENROL + _VISITS_EACH} or more "
        f"images of an eye. Half play strangers, and {_IMAGES_TO_ENROL} images enrol an eye."
    )


def _points(door: DoorFigures, pairs: PairFigures) -> list[str]:
    here, large, points = door.this_site, door.large_site, []
    if here.share_of_owners_let_in and large.share_of_owners_let_in:
        points.append(
            f"Owners got in on {here.owners_let_in:,} of {door.owner_visits:,} single images: "
            f"{with_interval(here.share_of_owners_let_in)}. At the threshold for "
            f"{LARGE_SITE_PEOPLE:,} people, {percent(large.share_of_owners_let_in.mean)}."
        )
    if door.stranger_visits:
        points.append(
            f"Strangers got in on {here.strangers_admitted:,} of {door.stranger_visits:,} images."
        )
    if here.owners_under_another_name:
        points.append(f"Owners let in under another's name: {here.owners_under_another_name:,}.")
    for reason, count in list(door.shut_out_by.items())[:1]:
        points.append(
            f"Most often an owner was shut out by “{reason}” ({count:,} of "
            f"{sum(door.shut_out_by.values()):,}). {_ADVICE.get(reason, '')}".strip()
        )
    if pairs.strangers_within_threshold:
        points.append(
            "Pairs of different eyes that are within the door's threshold: "
            f"{pairs.strangers_within_threshold:,}. See the closest strangers below."
        )
    failed = [name for name, check in pairs.model.items() if check.holds is False]
    held = [name for name, check in pairs.model.items() if check.holds]
    if failed:
        points.append(
            f"More strangers' pairs pass than the threshold's model allows at {', '.join(failed)}, "
            "so the promise of one stranger in a million is not supported here."
        )
    elif held and not pairs.strangers_within_threshold:
        points.append(
            f"The threshold's model of strangers holds down to a false match rate of {held[-1]}, "
            "as far as these pairs reach. One in a million is an extrapolation from there."
        )
    elif not held:
        points.append("There are too few pairs to check the threshold's model of strangers.")
    return points
