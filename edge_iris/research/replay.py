"""Runs a recorded visit through the door's own code, and draws what happened when."""

import io
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge_iris.door.scanner.recorder import frames_of, settings_of
from edge_iris.door.scanner.visit import Lookup, Visit
from edge_iris.protocol.recording import Recording
from edge_iris.research.plots import BLUE, GREEN, INK, ORANGE, PINK
from edge_iris.vision.encoding.quality import Quality
from edge_iris.vision.liveness.glint_sequence import PASS_SCORE, SHORTEST_JUMP, Lamp
from edge_iris.vision.liveness.shading import LEAST_RELIEF

_LAMP_COLOURS = {Lamp.LEFT: BLUE, Lamp.RIGHT: ORANGE}


@dataclass(frozen=True, slots=True)
class Replay:
    """`visit` is not over if the recording ended first. `measures` has each outlined eye's time."""

    recording: Recording
    visit: Visit
    measures: list[tuple[float, Quality]]


def replay(recording: Recording, lookup: Lookup) -> Replay:
    visit, measures = Visit(settings_of(recording), lookup), []
    for frame in frames_of(recording):
        visit.see(frame)
        if visit.reading:
            measures.append((frame.began, visit.reading.quality))
        if visit.over:
            break
    return Replay(recording, visit, measures)


def timeline(played: Replay, title: str) -> bytes:
    """A PNG file, which shows no eye."""
    figure = Figure(figsize=(9, 10), layout="constrained")
    figure.suptitle(title, parse_math=False)
    rows = figure.subplots(7, sharex=True)
    lights, glints, shading, score, pupil, distance, work = rows
    frames, visit = played.recording.frames, played.visit
    start = frames[0].began if visit.eye_came_at is None else visit.eye_came_at
    _draw_lights(lights, played.recording, start)

    steps = visit.proof.steps if visit.proof else []
    for lamp, colour in _LAMP_COLOURS.items():
        own = [step for step in steps if step.lamp is lamp]
        for axes, values in ((glints, [s.jump for s in own]), (shading, [s.relief for s in own])):
            seen = [
                (s.seconds - start, v) for s, v in zip(own, values, strict=True) if v is not None
            ]
            axes.scatter([at for at, _ in seen], [value for _, value in seen], 16, colour)
    if unseen := [step.seconds - start for step in steps if not step.glints]:
        glints.scatter(unseen, [0] * len(unseen), 24, INK, "x", label="no glint seen")
        glints.legend(loc="upper left", frameon=False)
    for axes, least in ((glints, SHORTEST_JUMP), (shading, LEAST_RELIEF)):
        axes.axhspan(-least, least, color="#e4e8ed", zorder=0)
    score.plot([step.seconds - start for step in steps], [step.score for step in steps], color=INK)
    score.axhline(PASS_SCORE, color=GREEN, linestyle="--")

    times, optics = [at - start for at, _ in played.measures], visit.settings.optics
    pupil.plot(times, [100 * quality.dilation for _, quality in played.measures], "o-", color=PINK)
    at_one_pixel = optics.focus_cm * optics.iris_pixels
    away = [at_one_pixel / quality.iris_diameter for _, quality in played.measures]
    distance.plot(times, away, "o-", color=GREEN)
    busy = [1000 * frame.busy_seconds for frame in frames]
    work.bar([frame.began - start for frame in frames], busy, 0.025, color=INK)

    labels = (
        "Lights",
        "Glint's jump,\niris radii",
        "Shading's\nchange",
        "Score",
        "Pupil,\n% of iris",
        "Distance,\ncm",
        "Door's work,\nms a frame",
    )
    for axes, label in zip(rows, labels, strict=True):
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
    work.set_xlabel("Seconds since an eye was first seen")
    figure.align_ylabels()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return picture.getvalue()


def _draw_lights(axes: Axes, recording: Recording, start: float) -> None:
    rows = {
        "white": ([each for each in recording.frames if each.white], "#b8a000"),
        **{
            lamp.name.lower(): ([each for each in recording.frames if each.lamp == lamp], colour)
            for lamp, colour in _LAMP_COLOURS.items()
        },
    }
    for row, (lit, colour) in enumerate(rows.values()):
        spans = [(each.began - start, each.ended - each.began) for each in lit]
        axes.broken_barh(spans, (row - 0.35, 0.7), color=colour)
    axes.set_yticks(range(len(rows)), list(rows))
