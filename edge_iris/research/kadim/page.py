"""The report on Kadim's paper: each printed figure beside ours."""

from collections.abc import Iterator

from edge_iris.research import papers, plots
from edge_iris.research.draws import OWNERS_PASSING, size_in_words
from edge_iris.research.folder import EyeFolder
from edge_iris.research.kadim import experiments, steps
from edge_iris.research.kadim.experiments import (
    PEOPLE,
    QUERY_BY_SUM,
    STRICT,
    SWEPT_LEVELS,
    Findings,
)
from edge_iris.research.kadim.features import LEVELS, NAMES, PRINTED_ORDER
from edge_iris.research.report import (
    Cell,
    Conclusion,
    Illustration,
    Report,
    Section,
    Table,
    left_out_section,
    percent,
    with_interval,
)
from edge_iris.research.run import Run

# The paper's Table 1, person by person, and its Table 2 by the number of features.
_PRINTED_PERSONS = {
    "mean_template": (0.4, 0.7, 0.3, 0.6, 0.8, 0.7, 0.7, 0.6, 0.4, 0.7),
    "k_means": (0.7, 1.0, 0.9, 0.8, 0.9, 1.0, 0.7, 0.9, 0.7, 1.0),
}
PRINTED_MEAN_TEMPLATE, PRINTED_K_MEANS = 0.59, 0.86
_PRINTED_GAIN = PRINTED_K_MEANS - PRINTED_MEAN_TEMPLATE
_PRINTED_SELECTION = dict(enumerate((0.65, 0.72, 0.80, 0.83, *[PRINTED_K_MEANS] * 5), start=2))
# By whether the rate, and the gain, are reproduced.
_OUTCOMES = {
    (True, True): "reproduces on this folder, and so does the printed gain from k-means",
    (True, False): "reproduces on this folder, but the printed gain from k-means does not",
    (False, True): "does not reproduce on this folder, but the printed gain from k-means does",
    (False, False): "does not reproduce on this folder, nor does the printed gain from k-means",
}


def evaluate(folder: EyeFolder, run: Run) -> Report:
    """Run the paper's experiments on a folder of eyes."""
    survey = papers.survey(folder, experiments.describe, steps.describe, run)
    findings = experiments.measure(survey.samples, survey.features, run)
    ladder = steps.measure(survey.samples, survey.for_steps, run)
    return Report(
        "Kadim: co-occurrence features with k-means",
        f"{size_in_words(survey.samples)} {len(findings.splits)} draws of "
        f"{len(findings.splits[0])} people, seed {run.seed}.",
        verdict(findings, in_colour=survey.in_colour > len(survey.samples) / 2),
        [
            _templates(findings),
            _each_alone(findings),
            _selection(findings),
            _levels(findings),
            _readings(findings),
            _strangers(findings),
            steps.section(ladder),
            *left_out_section(survey.left_out),
        ],
        {
            "method": "kadim",
            "seed": run.seed,
            "images": len(survey.samples),
            "left_out": survey.left_out,
            "printed": {
                "mean_template": PRINTED_MEAN_TEMPLATE,
                "k_means": PRINTED_K_MEANS,
                "per_person": _PRINTED_PERSONS,
                "forward_selection": _PRINTED_SELECTION,
            },
            "findings": findings,
            "steps_to_the_door": ladder,
        },
    )


def verdict(findings: Findings, *, in_colour: bool) -> Conclusion:
    """Whether the printed rate, and the printed gain from k-means, are reproduced."""
    strict, people = findings.protocols[STRICT], len(findings.splits[0])
    rate = papers.reaches(strict.k_means, PRINTED_K_MEANS)
    gain = papers.reaches(strict.gain, _PRINTED_GAIN)
    points = [
        f"With the tested image kept out of enrolment, k-means recognises "
        f"{with_interval(strict.k_means)} and the mean template "
        f"{with_interval(strict.mean_template)}. The paper prints {percent(PRINTED_K_MEANS)} and "
        f"{percent(PRINTED_MEAN_TEMPLATE)}.",
        "That is with a query scaled as the templates are. Divided by its own sum, as the paper "
        f"says, it gives {percent(findings.readings[QUERY_BY_SUM].mean)}.",
    ]
    if not (rate and gain):
        points.append(_closest_protocol(findings))
    if findings.strangers_admitted:
        points.append(
            f"As printed it admits every stranger. A threshold that passes "
            f"{percent(OWNERS_PASSING)} of owners still admits "
            f"{with_interval(findings.strangers_admitted)}."
        )
    if not in_colour:
        points.append(
            "Most of these images have no colour, so hue and saturation, which give four of the "
            "six features, say nothing. The paper used the colour images of UPOL."
        )
    if people < PEOPLE:
        headline = f"This folder is too small to check the paper: {people} people, not {PEOPLE}."
        return Conclusion(headline, points, "unsure")
    headline = f"The printed {percent(PRINTED_K_MEANS)} {_OUTCOMES[rate, gain]}."
    return Conclusion(headline, points, "good" if rate and gain else "unsure" if rate else "bad")


def _closest_protocol(findings: Findings) -> str:
    gaps = {
        name: abs(each.k_means.mean - PRINTED_K_MEANS) + abs(each.gain.mean - _PRINTED_GAIN)
        for name, each in findings.protocols.items()
        if papers.reaches(each.k_means, PRINTED_K_MEANS)
        and papers.reaches(each.gain, _PRINTED_GAIN)
    }
    if not gaps:
        return "No protocol that was tried gives the printed rate and gain together."
    name = min(gaps, key=gaps.__getitem__)
    closest = findings.protocols[name]
    return (
        f"The rate and the gain together need another protocol. The closest is “{name}”, with "
        f"{percent(closest.k_means.mean)} and {percent(closest.mean_template.mean)}."
    )


def _templates(findings: Findings) -> Section:
    rows: list[list[Cell]] = [
        ["Printed", *map(percent, (PRINTED_MEAN_TEMPLATE, PRINTED_K_MEANS, _PRINTED_GAIN))]
    ]
    for name, each in findings.protocols.items():
        rows.append([name, each.mean_template, each.k_means, each.gain])
    sessions = " Where a tested image is not enrolled, neither is the rest of its session."
    return Section(
        "Table 1: k-means against the mean template",
        [
            papers.INTERVALS,
            "The paper reports ten images a person from a set that has three an eye, and does not "
            "say that tested images were kept out of enrolment. Each row is one way to read that. "
            "Those that test on enrolled images are looser than any use of the method."
            + (sessions if findings.sessions_apart else ""),
            Table(["Protocol", "Mean template", "k-means", "Difference"], rows),
            "Person by person, in the first draw. The paper does not say who its ten people were, "
            "so compare the rows as wholes.",
            Table(
                ["Protocol", "Template", *(str(n + 1) for n in range(len(findings.splits[0])))],
                list(_per_person(findings)),
                labels=2,
            ),
        ],
    )


def _per_person(findings: Findings) -> Iterator[list[Cell]]:
    people = len(findings.splits[0])
    shown = {"Printed": _PRINTED_PERSONS} | {
        name: findings.first_draw[name] for name in findings.curves
    }
    for protocol, templates in shown.items():
        for label, kind, key in ((protocol, "mean", "mean_template"), ("", "k-means", "k_means")):
            yield [label, kind, *(f"{share:.0%}" for share in templates[key][:people])]


def _each_alone(findings: Findings) -> Section:
    alone = {name: list(curves.each_alone.values()) for name, curves in findings.curves.items()}
    return Section(
        "Figure 2: each feature alone",
        [
            "The paper's text gives no values for this figure. As printed, ASMU is always 1 and "
            "so scores chance, and inertia is the same as contrast.",
            plots.finished(
                plots.bars("Recognised", NAMES, alone), "k-means on one feature, with intervals."
            ),
        ],
    )


def _selection(findings: Findings) -> Section:
    chosen = findings.share_of_selections_in_first_six
    favourites = sorted(chosen, key=chosen.__getitem__, reverse=True)[:6]
    strict = findings.curves[STRICT]
    return Section(
        "Table 2: forward selection",
        [
            "The best pair of features is chosen, then one more at a time. Selection sees only "
            "the enrolled images; where those are also the tested ones, it flatters itself.",
            _plot(findings, "forward_selection", "Features", _PRINTED_SELECTION),
            Table(
                ["Features", "The paper adds", "Printed", "Its order, here", "Selected here"],
                [
                    [
                        size,
                        ", ".join(PRINTED_ORDER[0 if size == 2 else size - 1 : size]),
                        percent(printed),
                        strict.printed_order[size],
                        strict.forward_selection[size],
                    ]
                    for size, printed in _PRINTED_SELECTION.items()
                ],
                labels=2,
            ),
            "The table keeps the tested image out. Most often among the first six selected: "
            + ", ".join(f"{name} in {chosen[name]:.0%}" for name in favourites)
            + ". ASMU changes nothing, so it is selected when no other feature helps.",
        ],
    )


def _levels(findings: Findings) -> Section:
    by_levels = findings.curves[STRICT].levels
    best = max(SWEPT_LEVELS, key=lambda levels: by_levels[levels].mean)
    return Section(
        "Figure 3: quantisation levels",
        [
            f"The paper finds {LEVELS} levels best. Here the best mean is at {best}.",
            _plot(findings, "levels", "Levels", {LEVELS: PRINTED_K_MEANS}),
            Table(["Levels", *map(str, by_levels)], [[STRICT, *by_levels.values()]]),
        ],
    )


def _plot(
    findings: Findings, experiment: str, x_label: str, printed: dict[int, float]
) -> Illustration:
    ours = {name: getattr(curves, experiment) for name, curves in findings.curves.items()}
    series = {name: list(figures.values()) for name, figures in ours.items()}
    axes = plots.curves(x_label, "Recognised", list(ours[STRICT]), series, printed)
    return plots.finished(axes, f"Recognised by k-means against {x_label.lower()}, with intervals.")


def _readings(findings: Findings) -> Section:
    return Section(
        "Other readings of the text",
        [
            "One change each from the reading chosen, with the tested image kept out. That reading "
            "takes the patch to the right of the pupil, cuts each band's full range into equal "
            "levels, keeps the absolute values of equations 7 and 8, and scales a query as the "
            "templates were scaled.",
            Table(["Reading", "k-means"], list(findings.readings.items())),
        ],
    )


def _strangers(findings: Findings) -> Section:
    return Section(
        "Strangers",
        [
            "The paper always names the nearest person, so it admits every stranger. Here the "
            "nearest distance gets a threshold, and all who were not drawn try to pass it.",
            Table(
                ["Measure", "Share"],
                [
                    [
                        f"Strangers admitted where {percent(OWNERS_PASSING)} of owners pass",
                        findings.strangers_admitted,
                    ],
                    ["Equal error rate", findings.equal_error_rate],
                ],
            ),
        ],
    )
