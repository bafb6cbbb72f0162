"""The report on Azizi and Pourreza's paper: each printed figure beside ours."""

from edge_iris.research import papers, plots
from edge_iris.research.azizi import experiments
from edge_iris.research.azizi.classifiers import CLASSIFIERS, RBF
from edge_iris.research.azizi.experiments import (
    CHOSEN,
    CLASSES,
    HELD_OUT,
    ONE_TESTED,
    SESSIONS_APART,
    TILED,
    TRAINING_TESTED,
    Figure,
    Findings,
)
from edge_iris.research.azizi.features import PARTS
from edge_iris.research.draws import OWNERS_PASSING, Spread, size_in_words
from edge_iris.research.folder import EyeFolder
from edge_iris.research.kadim import steps
from edge_iris.research.report import (
    Cell,
    Conclusion,
    Report,
    Section,
    Table,
    left_out_section,
    percent,
    with_interval,
)
from edge_iris.research.run import Run

# The paper's Table 1, by the vector's length and the classes: KNN, kernel 1, kernel 2.
PRINTED = {
    (21, 20): (0.966, 1.0, 1.0),
    (21, 40): (0.883, 0.943, 0.963),
    (21, 60): (0.908, 0.916, 0.956),
    (21, 80): (0.893, 0.901, 0.958),
    (21, 100): (0.885, 0.9007, 0.942),
    (56, 100): (0.875, 0.913, 0.963),
}
_PROTOCOLS = {
    SESSIONS_APART: "trains on an eye's longest session and tests the rest.",
    HELD_OUT: "tests 3 in 7 of an eye's images, whatever their session, and trains on the rest.",
    ONE_TESTED: "trains on all of an eye's images but one.",
    TRAINING_TESTED: "trains on all but one, then tunes and tests on all: it measures memory.",
}


def evaluate(folder: EyeFolder, run: Run) -> Report:
    """Run the paper's experiments on a folder of eyes."""
    survey = papers.survey(folder, experiments.describe, steps.describe, run)
    findings = experiments.measure(survey.samples, survey.features, run)
    ladder = steps.measure(survey.samples, survey.for_steps, run)
    return Report(
        "Azizi and Pourreza: contourlet features",
        f"{size_in_words(survey.samples)} {len(findings.splits)} draws of people, seed {run.seed}.",
        verdict(findings),
        [
            _table_1(findings),
            _protocols(findings),
            _readings(findings),
            _strangers(findings),
            steps.section(ladder),
            *left_out_section(survey.left_out),
        ],
        {
            "method": "azizi",
            "seed": run.seed,
            "images": len(survey.samples),
            "left_out": survey.left_out,
            "printed": [
                {"length": length, "classes": classes, **dict(zip(CLASSIFIERS, row, strict=True))}
                for (length, classes), row in PRINTED.items()
            ],
            "findings": findings,
            "steps_to_the_door": ladder,
        },
    )


def verdict(findings: Findings) -> Conclusion:
    """How many of Table 1's figures each protocol reproduces."""
    strictest, most = findings.protocols[0], findings.classes[-1]
    reached = {protocol: _reached(findings, protocol) for protocol in findings.protocols}
    short, long = (_ours(findings, strictest, length, RBF, most) for length in PARTS)
    points = [
        f"At {most} classes under “{strictest}”, the RBF SVM recognises {with_interval(short)} "
        f"with 21 values and {with_interval(long)} with 56. For 100 classes the paper prints "
        f"{percent(PRINTED[21, 100][-1])} and {percent(PRINTED[56, 100][-1])}."
    ]
    others = [f for f in findings.figures if f.reading not in (CHOSEN, TILED)]
    best = max(others, key=lambda figure: figure.recognised.mean)
    points.append(
        f"The best other reading, “{best.reading}”, gives {percent(best.recognised.mean)}."
    )
    if admitted := [each.admitted.mean for each in findings.strangers if each.admitted]:
        points.append(
            f"As printed it admits every stranger. A threshold that passes "
            f"{percent(OWNERS_PASSING)} of owners still admits at least {percent(min(admitted))}."
        )
    printed = len(reached[strictest])
    if not printed:
        headline = (
            f"This folder is too small to check the paper: {most} people, "
            f"where its smallest experiment has {CLASSES[0]}."
        )
        return Conclusion(headline, points, "unsure")
    counts = "; ".join(f"“{name}” {sum(each)}" for name, each in reached.items())
    points.insert(1, f"Of {printed} printed figures, each protocol reproduces: {counts}.")
    if all(reached[strictest]):
        return Conclusion("The printed figures reproduce on this folder.", points, "good")
    if any(reached[strictest]):
        return Conclusion("Only some printed figures reproduce on this folder.", points, "unsure")
    return Conclusion("The printed figures do not reproduce on this folder.", points, "bad")


def _printed(length: int, classifier: str, classes: int) -> float | None:
    row = PRINTED.get((length, classes))
    return row[CLASSIFIERS.index(classifier)] if row else None


def _chosen(findings: Findings, protocol: str) -> list[Figure]:
    return [f for f in findings.figures if (f.protocol, f.reading) == (protocol, CHOSEN)]


def _ours(findings: Findings, protocol: str, length: int, classifier: str, classes: int) -> Spread:
    wanted = (length, classifier, classes)
    figures = _chosen(findings, protocol)
    return next(f.recognised for f in figures if (f.length, f.classifier, f.classes) == wanted)


def _reached(findings: Findings, protocol: str) -> list[bool]:
    return [
        papers.reaches(figure.recognised, printed)
        for figure in _chosen(findings, protocol)
        if (printed := _printed(figure.length, figure.classifier, figure.classes))
    ]


def _printed_cell(length: int, classifier: str, classes: int) -> Cell:
    printed = _printed(length, classifier, classes)
    return percent(printed) if printed else "none"


def _table_1(findings: Findings) -> Section:
    strictest = findings.protocols[0]
    header = [heading for name in CLASSIFIERS for heading in (f"{name}: printed", "Ours")]
    rows = []
    for length in PARTS:
        for classes in findings.classes:
            row: list[Cell] = [length, classes]
            for name in CLASSIFIERS:
                row.append(_printed_cell(length, name, classes))
                row.append(_ours(findings, strictest, length, name, classes))
            rows.append(row)
    return Section(
        "Table 1: recognised by classes",
        [
            f"{papers.INTERVALS} A draw of nearly all the folder's people can hardly vary, so its "
            "interval is narrower than another set of people would give.",
            f"The protocol is “{strictest}”, which {_PROTOCOLS[strictest]} The paper does not name "
            "its two kernels; we take polynomial and RBF. Scaling, k, degree and gamma come from "
            "the training images alone.",
            Table(["Values", "Classes", *header], rows, labels=2),
        ],
    )


def _protocols(findings: Findings) -> Section:
    most = findings.classes[-1]
    ours = {
        protocol: [_ours(findings, protocol, 21, RBF, classes) for classes in findings.classes]
        for protocol in findings.protocols
    }
    printed = {classes: row[-1] for (length, classes), row in PRINTED.items() if length == 21}
    return Section(
        "Looser protocols",
        [
            "The paper does not say how it split its images. "
            + " ".join(f"“{name}” {_PROTOCOLS[name]}" for name in findings.protocols),
            plots.finished(
                plots.curves("Classes", "Recognised", findings.classes, ours, printed),
                "The 21 values with the RBF SVM, under each protocol, with intervals.",
            ),
            Table(
                ["Values", f"At {most} classes", "Printed", *findings.protocols],
                [
                    [
                        length,
                        name,
                        _printed_cell(length, name, most),
                        *(_ours(findings, each, length, name, most) for each in findings.protocols),
                    ]
                    for length in PARTS
                    for name in CLASSIFIERS
                ],
                labels=2,
            ),
        ],
    )


def _readings(findings: Findings) -> Section:
    wanted = (findings.protocols[0], RBF, findings.classes[-1])
    rows: dict[str, list[Cell]] = {}
    for figure in findings.figures:
        if (figure.protocol, figure.classifier, figure.classes) == wanted:
            rows.setdefault(figure.reading, [figure.reading]).append(figure.recognised)
    return Section(
        "Other readings of the text",
        [
            f"One change each from the reading chosen: RBF SVM, {wanted[2]} classes, "
            f"“{wanted[0]}”. That reading takes the inner half of the iris as the collarette, "
            "fills lids and lashes with the strip's mean, and cuts a fixed range of coefficients "
            "into 8 levels. The last three rows make the vectors longer than the paper's.",
            Table(["Reading", *(f"{length} values" for length in PARTS)], list(rows.values())),
        ],
    )


def _strangers(findings: Findings) -> Section:
    return Section(
        "Strangers",
        [
            "A classifier always names somebody, so as printed it admits every stranger. Here the "
            "distance to the nearest training image of the class named gets a threshold. "
            f"{findings.classes[0]} people are enrolled, and all the others try to pass.",
            Table(
                [
                    "Values",
                    "Classifier",
                    f"Admitted where {percent(OWNERS_PASSING)} of owners pass",
                    "Equal error rate",
                ],
                [
                    [s.length, s.classifier, s.admitted, s.equal_error_rate]
                    for s in findings.strangers
                ],
                labels=2,
            ),
        ],
    )
