"""The report on the door's own recognition."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from edge_iris.errors import EdgeIrisError
from edge_iris.images.parallel import map_in_parallel
from edge_iris.research import draws
from edge_iris.research.door import comparisons, pictures, visits
from edge_iris.research.door.comparisons import MODEL_TOLERANCE, Pair, PairFigures
from edge_iris.research.door.shots import UNREADABLE, Shot, read_shot
from edge_iris.research.door.verdict import judge
from edge_iris.research.door.visits import LARGE_SITE_PEOPLE, DoorFigures
from edge_iris.research.folder import EyeFolder
from edge_iris.research.rates import Scores
from edge_iris.research.report import (
    Block,
    Cell,
    Illustrations,
    Report,
    Section,
    Table,
    left_out_section,
    percent,
)
from edge_iris.research.run import Run
from edge_iris.vision.pipeline_version import PIPELINE_VERSION

_REFUSED_SHOWN = 6


def evaluate(folder: EyeFolder, run: Run) -> Report:
    """Measure the door's recognition on a folder of eyes."""
    samples = folder.samples
    shots = list(run.track(map_in_parallel(read_shot, samples), "Reading eyes", len(samples)))
    if not any(shot.code for shot in shots):
        raise EdgeIrisError(
            f"No iris was found in any image of the folder. {samples[0].name}: {shots[0].refusal}."
        )
    door = visits.measure(shots, run)
    pairs, scores = comparisons.measure(shots, door.this_site.threshold, run)
    refused = {shot.sample.name: shot.refusal for shot in shots if shot.refusal}
    unreadable = {
        name: f"{why}; it counts as a refused image"
        for name, why in refused.items()
        if why == UNREADABLE
    }
    return Report(
        "How the door does on these eyes",
        f"{draws.size_in_words(samples)} Seed {run.seed}. This page shows eyes, which are "
        "biometric data: share it with care.",
        judge(door, pairs),
        [
            _at_the_door(door),
            _refusals(shots, door),
            _error_rates(pairs, scores, door),
            _model(pairs),
            *_ranking(door),
            _worst_cases(shots, pairs),
            *left_out_section(folder.skipped | unreadable),
        ],
        {
            "method": "door",
            "seed": run.seed,
            "fingerprint": PIPELINE_VERSION,
            "images": len(samples),
            "left_out": folder.skipped,
            "refused": refused,
            "pairs": pairs,
            "door": door,
        },
    )


def _at_the_door(door: DoorFigures) -> Section:
    sites = (door.this_site, door.large_site)

    def missed(share: draws.Spread | None) -> Cell:
        return share and draws.Spread(1 - share.mean, 1 - share.high, 1 - share.low)

    return Section(
        "At the door",
        [
            f"Every second person, by name, is enrolled from up to {door.images_to_enrol} of each "
            "eye's first images. Every other image is one attempt, without liveness. An owner "
            "whose image or enrolment was refused counts as shut out. Under each share stands "
            "its 95% interval from resampling people; where something never happened, the "
            "interval takes the attempts as independent, which flatters it.",
            Table(
                [
                    "At the threshold for",
                    f"these {door.eyes_enrolled:,} eyes",
                    f"{LARGE_SITE_PEOPLE:,} people",
                ],
                [
                    ["Threshold", *(f"{site.threshold:.3f}" for site in sites)],
                    [
                        f"Owners let in, of {door.owner_visits:,} images",
                        *(site.owners_let_in for site in sites),
                    ],
                    [
                        "Owners shut out: false-negative identification rate (FNIR)",
                        *(missed(site.share_of_owners_let_in) for site in sites),
                    ],
                    [
                        "Owners taken for another person",
                        *(site.owners_under_another_name for site in sites),
                    ],
                    [
                        f"Strangers admitted, of {door.stranger_visits:,} images",
                        *(site.strangers_admitted for site in sites),
                    ],
                    [
                        "Strangers admitted: false-positive identification rate (FPIR)",
                        *(site.share_of_strangers_admitted for site in sites),
                    ],
                ],
            ),
        ],
    )


def _refusals(shots: Sequence[Shot], door: DoorFigures) -> Section:
    refused = Counter(shot.refusal for shot in shots if shot.refusal)
    offered, failed = len(door.enrolment_images), len(door.eyes_not_enrolled)
    blocks: list[Block] = [
        f"Images refused, the failure-to-acquire rate (FTA): {refused.total():,} of "
        f"{len(shots):,}, {percent(refused.total() / len(shots))}. Eyes that could not be "
        f"enrolled, the failure-to-enrol rate (FTE): {failed:,} of {offered:,}, "
        f"{percent(failed / offered)}."
    ]
    if door.eyes_tightened:
        blocks.append(
            f"The threshold was tightened for {door.eyes_tightened:,} of the enrolled eyes, as a "
            "site would, because different eyes look too alike. Look for a window or lamp that "
            "all of them reflect, and shade the camera from it."
        )
    if reasons := dict(refused.most_common()) | door.shut_out_by:
        rows: list[list[Cell]] = [
            [why, refused.get(why, ""), door.shut_out_by.get(why, 0)] for why in reasons
        ]
        blocks.append(Table(["Reason", "Images refused", "Owners' attempts shut out"], rows))
    return Section("Refusals", blocks)


def _error_rates(pairs: PairFigures, scores: Scores, door: DoorFigures) -> Section:
    rows: dict[str, list[Cell]] = {
        "owner_pairs": ["Owners' (mated) pairs", pairs.owner_pairs],
        "stranger_pairs": ["Strangers' (non-mated) pairs", pairs.stranger_pairs],
        "eer": ["Equal error rate", pairs.eer],
        **{
            f"fnmr_at_{rate}": [f"Owners' pairs missed (FNMR) at an FMR of {rate}", missed]
            for rate, missed in pairs.fnmr_at.items()
        },
    }
    header = ["Measure", "All pairs"]
    if pairs.across_sessions:
        header.append("Owners across sessions")
        for key, value in pairs.across_sessions.items():
            rows[key].append(percent(value) if isinstance(value, float) else value)
    subset = f", among {pairs.images:,} images of people drawn at random"
    return Section(
        "Error rates",
        [
            f"Every image against every other{subset if pairs.people_not_paired else ''}, "
            "including those of low quality. An owners' pair with no iris found is a miss. A "
            "false match rate (FMR) is measured only if at least five strangers' pairs pass at it.",
            Table(header, list(rows.values())),
            pictures.histograms(scores, door),
            *([pictures.det_curve(pairs)] if len(pairs.det) > 1 else []),
        ],
    )


def _model(pairs: PairFigures) -> Section:
    words = {True: "holds", False: "fails", None: "too few pairs"}
    return Section(
        "The model of strangers",
        [
            "The door's threshold comes from a model of strangers' distances. It holds at a rate "
            f"if at most {MODEL_TOLERANCE} times the predicted pairs pass there; fewer than "
            "five predicted pairs can refute it but not confirm it. Only images that the door "
            "would accept take part.",
            Table(
                ["Modelled FMR", "Distance", "Pairs predicted", "Pairs that pass", "The model"],
                [
                    [rate, f"{c.distance:.3f}", f"{c.predicted:,.1f}", c.passed, words[c.holds]]
                    for rate, c in pairs.model.items()
                ],
            ),
        ],
    )


def _ranking(door: DoorFigures) -> list[Section]:
    if len(door.cmc) < 2:
        return []
    front = visits.front_ranks(door.eyes_enrolled)
    rows: list[list[Cell]] = [["First", door.cmc[0]]]
    if front > 1:
        rows.append([f"In the first {front} ({visits.FRONT_OF_RANKING:.0%})", door.cmc[front - 1]])
    blocks: list[Block] = [
        "The GLCM vector only decides which eyes the iris code tries first, so a late rank costs "
        "time and nothing else. These are the owners' attempts whose image and eye were accepted.",
        Table([f"The right eye, of {door.eyes_enrolled:,}", "Share"], rows),
        pictures.cmc_curve(door),
    ]
    return [Section("The ranking", blocks)]


def _worst_cases(shots: Sequence[Shot], pairs: PairFigures) -> Section:
    path = {shot.sample.name: shot.sample.path for shot in shots}

    def shown(worst: Sequence[Pair]) -> Illustrations:
        captions = [f"{pair.distance:.3f}: {pair.first} and {pair.second}" for pair in worst]
        images = [(path[pair.first], path[pair.second]) for pair in worst]
        return Illustrations(list(map(pictures.eyes, images, captions)))

    by_reason: dict[str, list[Shot]] = {}
    for shot in shots:
        if shot.refusal and shot.refusal != UNREADABLE:
            by_reason.setdefault(shot.refusal, []).append(shot)
    in_turn = [shot for shot in chain(*zip_longest(*by_reason.values())) if shot]
    refused = [
        pictures.eyes([shot.sample.path], f"{shot.refusal}: {shot.sample.name}")
        for shot in in_turn[:_REFUSED_SHOWN]
    ]
    blocks: list[Block] = ["Outlines are the pupil and iris that were found; red is masked out."]
    for heading, group in (
        ("The farthest owners' pairs, with their distances:", shown(pairs.farthest_owners)),
        ("The closest strangers' pairs:", shown(pairs.closest_strangers)),
        ("Refused images:", Illustrations(refused, small=True)),
    ):
        if group.pictures:
            blocks += [heading, group]
    return Section("Worst cases", blocks)
