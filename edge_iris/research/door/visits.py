"""The door protocol: enrol every second person, and send every other image to the door alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edge_iris.enrollment.pictures import Picture
from edge_iris.enrollment.sorting import sort_pictures
from edge_iris.images.parallel import map_in_parallel
from edge_iris.research import draws
from edge_iris.research.door.resampling import RESAMPLES, Resamples
from edge_iris.research.door.shots import Shot
from edge_iris.research.draws import Spread
from edge_iris.research.run import Run
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.template import EnrolledEye, records_of
from edge_iris.vision.matching.tightening import tightened, tightenings
from edge_iris.vision.search import Gallery
from edge_iris.vision.threshold import threshold

LARGE_SITE_PEOPLE = 10_000
# The part of the ranking in which the right eye should stand.
FRONT_OF_RANKING = 0.02

NOT_ENROLLED, NO_MATCH, WRONG_NAME = "eye not enrolled", "no match", "taken for another person"


@dataclass(frozen=True, slots=True)
class JudgedVisit:
    """One image at the door. `rank` is its own eye's place in the GLCM ranking, from 1."""

    image: str
    person: str
    owner: bool
    refusal: str | None
    eye_enrolled: bool
    distance: float | None
    rank: int | None
    admitted_as: str | None
    admitted_at_large_site_as: str | None

    @property
    def shut_out_by(self) -> str | None:
        """Why an owner did not get in under their own name; None if they did."""
        if self.admitted_as == self.person:
            return None
        if self.admitted_as:
            return WRONG_NAME
        return self.refusal or (NO_MATCH if self.eye_enrolled else NOT_ENROLLED)


@dataclass(frozen=True, slots=True)
class AtThreshold:
    """Counts of visits, and their shares where there were visits of that kind."""

    threshold: float
    owners_let_in: int
    owners_under_another_name: int
    strangers_admitted: int
    share_of_owners_let_in: Spread | None
    share_of_strangers_admitted: Spread | None


@dataclass(frozen=True, slots=True)
class DoorFigures:
    """`cmc[n]` is the share of ranked visits with the right eye among the first n + 1."""

    owners: int
    strangers: int
    owner_visits: int
    stranger_visits: int
    eyes_enrolled: int
    eyes_not_enrolled: list[str]
    eyes_tightened: int
    this_site: AtThreshold
    large_site: AtThreshold
    shut_out_by: dict[str, int]
    cmc: list[Spread]
    right_eye_in_front: Spread | None
    images_to_enrol: int
    enrolment_images: dict[str, list[str]]
    visits: list[JudgedVisit]


def measure(shots: Sequence[Shot], run: Run) -> DoorFigures:
    samples = [shot.sample for shot in shots]
    owners = set(sorted({sample.person for sample in samples})[::2])
    eyes = draws.eyes_of(samples)
    count = draws.images_to_enrol(eyes.values())
    offered = {
        # Enrolling from one session only keeps the others as a test of another day.
        eye: [shots[i] for i in images[:count] if samples[i].session == samples[images[0]].session]
        for eye, images in eyes.items()
        if samples[images[0]].person in owners
    }
    enrolled = {eye: entry for eye, group in offered.items() if (entry := _enrol(group))}
    used = {shot.sample.name for group in offered.values() for shot in group}
    visitors = [shot for shot in shots if shot.sample.name not in used]
    limits = threshold(len(enrolled)), threshold(max(2 * LARGE_SITE_PEOPLE, len(enrolled)))
    records = records_of(enrolled.values())
    needed = tightenings(records)
    visit = partial(
        _visit,
        Gallery(tightened(records, needed)),
        {eye: index for index, eye in enumerate(enrolled)},
        [offered[eye][0].sample.person for eye in enrolled],
        owners,
        limits,
    )
    visits = list(run.track(map_in_parallel(visit, visitors), "Visiting the door", len(visitors)))

    def share(among: Sequence[JudgedVisit], happened: Sequence[Sequence[bool]]) -> list[Spread]:
        people, rng = [each.person for each in among], np.random.default_rng(run.seed)
        resamples = Resamples(people, run.draws or RESAMPLES, rng)
        return [resamples.share(events) for events in happened]

    theirs, others = [v for v in visits if v.owner], [v for v in visits if not v.owner]

    def at(limit: float, names: dict[str, str | None]) -> AtThreshold:
        let_in = [names[v.image] == v.person for v in theirs]
        admitted = [names[v.image] is not None for v in others]
        return AtThreshold(
            limit,
            sum(let_in),
            sum(names[v.image] not in (None, v.person) for v in theirs),
            sum(admitted),
            share(theirs, [let_in])[0] if theirs else None,
            share(others, [admitted])[0] if others else None,
        )

    ranked = [v for v in theirs if v.rank]
    ranks = np.array([v.rank for v in ranked])
    cmc = share(ranked, [(ranks <= n + 1).tolist() for n in range(len(enrolled))]) if ranked else []
    return DoorFigures(
        owners=len({v.person for v in theirs}),
        strangers=len({v.person for v in others}),
        owner_visits=len(theirs),
        stranger_visits=len(others),
        eyes_enrolled=len(enrolled),
        eyes_not_enrolled=[eye for eye in offered if eye not in enrolled],
        eyes_tightened=sum(len(each.eyes) for each in needed),
        this_site=at(limits[0], {v.image: v.admitted_as for v in visits}),
        large_site=at(limits[1], {v.image: v.admitted_at_large_site_as for v in visits}),
        shut_out_by=dict(Counter(v.shut_out_by for v in theirs if v.shut_out_by).most_common()),
        cmc=cmc,
        right_eye_in_front=cmc[front_ranks(len(cmc)) - 1] if cmc else None,
        images_to_enrol=count,
        enrolment_images={eye: [s.sample.name for s in group] for eye, group in offered.items()},
        visits=visits,
    )


def front_ranks(eyes: int) -> int:
    """How many places make up the front of a ranking of this many eyes."""
    return max(1, int(FRONT_OF_RANKING * eyes))


def _enrol(shots: Sequence[Shot]) -> EnrolledEye | None:
    """As `edge-iris enroll` would: without images that are poor or do not match the others."""
    pictures = [
        Picture(each.sample.name, bytes, each.sample.side, template=each.accepted[0])
        for each in shots
        if each.accepted
    ]
    eyes = sort_pictures(pictures)
    return fuse([each.template for each in eyes[0].pictures if each.template]) if eyes else None


def _visit(
    gallery: Gallery,
    index_of_eye: dict[str, int],
    names: Sequence[str],
    owners: set[str],
    limits: tuple[float, float],
    shot: Shot,
) -> JudgedVisit:
    def admitted_as(limit: float) -> str | None:
        matches = (gallery.search(template, limit) for template in shot.accepted)
        return next((names[match.index] for match in matches if match), None)

    sample, own = shot.sample, index_of_eye.get(shot.sample.eye)
    distance = rank = None
    if own is not None and shot.accepted:
        distance, best = min(
            (float(gallery.distances(template.code)[own]), place)
            for place, template in enumerate(shot.accepted)
        )
        rank = gallery.rank(shot.accepted[best]).tolist().index(own) + 1
    name = admitted_as(limits[0])
    return JudgedVisit(
        sample.name,
        sample.person,
        sample.person in owners,
        shot.refusal,
        own is not None,
        distance,
        rank,
        name,
        admitted_as(limits[1]) if name else None,
    )
