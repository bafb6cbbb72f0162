"""The plots of the door's report, and its pictures of the worst cases."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter
from numpy.typing import NDArray

from edge_iris.images.pictures import read_image
from edge_iris.research import plots
from edge_iris.research.door.comparisons import PairFigures
from edge_iris.research.door.visits import LARGE_SITE_PEOPLE, DoorFigures
from edge_iris.research.rates import Scores
from edge_iris.research.report import Illustration
from edge_iris.vision.overlay import draw_boundaries
from edge_iris.vision.pipeline import read_eye
from edge_iris.vision.threshold import stranger_rate

_EYE_SIDE = 260
_IRIS_RADII_SHOWN = 1.35


def histograms(scores: Scores, door: DoorFigures) -> Illustration:
    axes = plots.new_axes("Distance", "Pairs")
    owners = scores.owners[np.isfinite(scores.owners)]
    closest = min([door.large_site.threshold, *owners[:1], *scores.strangers[:1]])
    edges = np.linspace(closest - 0.01, max([0.5, *owners[-1:], *scores.strangers[-1:]]), 120)
    for name, distances, colour in (
        ("Owners", owners, plots.BLUE),
        ("Strangers", scores.strangers, plots.ORANGE),
    ):
        counts, _ = np.histogram(distances, edges)
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.65, label=name)
    modelled = np.diff([stranger_rate(edge) for edge in edges]) * scores.strangers.size
    # The model adds up chances, which only describes the tail.
    tail = np.array([stranger_rate(edge) < 0.3 for edge in edges[1:]])
    middles = (edges[1:] + edges[:-1]) / 2
    axes.plot(middles[tail], modelled[tail], color=plots.GREEN, label="Model of strangers")
    axes.axvline(door.this_site.threshold, color=plots.INK, label="The door's threshold")
    large = f"For {LARGE_SITE_PEOPLE:,} people"
    axes.axvline(door.large_site.threshold, color=plots.INK, linestyle=":", label=large)
    axes.set_ylim(0.5, max(10, scores.strangers.size, owners.size))
    axes.set_yscale("log")
    return plots.finished(
        axes, "Distances between two images. The door opens to the left of its threshold."
    )


def det_curve(pairs: PairFigures) -> Illustration:
    axes = plots.new_axes("False match rate (FMR)", "False non-match rate (FNMR)")
    rates, missed = zip(*pairs.det, strict=True)
    axes.plot(
        rates,
        [each.mean for each in missed],
        color=plots.BLUE,
        linewidth=2,
        clip_on=False,
        zorder=3,
    )
    lows, highs = [each.low for each in missed], [each.high for each in missed]
    axes.fill_between(rates, lows, highs, color=plots.BLUE, alpha=0.15, linewidth=0)
    axes.set_xscale("log")
    # Linear below the size of a single miss, so that no misses at all can be drawn.
    one_miss = min(0.1, 10 ** np.floor(np.log10(1 / pairs.owner_pairs)))
    axes.set_yscale("symlog", linthresh=one_miss, linscale=0.4)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    remark = "Lower is better." if missed[0].mean else "No owners' pair was missed at any rate."
    return plots.finished(axes, f"Detection error trade-off (DET), with its interval. {remark}")


def cmc_curve(door: DoorFigures) -> Illustration:
    axes = plots.new_axes("Rank", "Right eye at that rank or before", height=3.2)
    ranks, cmc = np.arange(1, len(door.cmc) + 1), door.cmc
    axes.step(ranks, [each.mean for each in cmc], where="post", color=plots.BLUE, linewidth=2)
    lows, highs = [each.low for each in cmc], [each.high for each in cmc]
    axes.fill_between(ranks, lows, highs, step="post", color=plots.BLUE, alpha=0.15, linewidth=0)
    axes.set_xscale("log")
    ticks = [n * 10**power for power in range(6) for n in (1, 2, 5) if n * 10**power <= len(cmc)]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return plots.finished(
        axes, "Cumulative match characteristic (CMC) of the GLCM ranking, with its interval."
    )


def eyes(paths: Sequence[Path], caption: str) -> Illustration:
    """Images side by side, each with the boundaries and mask that the door found."""
    sheet = np.hstack([_eye(path) for path in paths])
    _, jpeg = cv2.imencode(".jpg", sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
    return Illustration(caption, jpeg.tobytes(), "image/jpeg")


def _eye(path: Path) -> NDArray[np.uint8]:
    image = read_image(path)
    reading = read_eye(image)
    picture = draw_boundaries(image, reading)
    if reading:
        iris = reading.eye.iris
        reach = _IRIS_RADII_SHOWN * iris.radius
        top, left = max(0, round(iris.y - reach)), max(0, round(iris.x - reach))
        picture = picture[top : round(iris.y + reach), left : round(iris.x + reach)]
    scale = _EYE_SIDE / max(picture.shape[:2])
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    square = np.full((_EYE_SIDE, _EYE_SIDE, 3), 32, np.uint8)
    top, left = (_EYE_SIDE - height) // 2, (_EYE_SIDE - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(
        picture, (width, height), interpolation=cv2.INTER_AREA
    )
    return square
