"""`match`, `inspect` and `compare`: recognition on image files, with no site."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge_iris.cli.arguments import AsJson, file_name, output_file
from edge_iris.cli.evaluate import track
from edge_iris.cli.terminal import next_step, print_json, say, warn
from edge_iris.errors import EdgeIrisError, ImageError
from edge_iris.images.parallel import map_in_parallel
from edge_iris.text.lists import counted

if TYPE_CHECKING:
    from edge_iris.vision.encoding.iris_code import IrisCode
    from edge_iris.vision.pipeline import Reading

app = typer.Typer()

PANEL = "Measuring"
MAX_COMPARED_IMAGES = 25_000  # Their distances fill 2.5 GB.
_ENDINGS = {
    "picture": ".png",
    "mask": ".mask.png",
    "strip": ".strip.png",
    "strip_mask": ".strip-mask.png",
}


@app.command(rich_help_panel=PANEL)
def match(
    first: Annotated[Path, typer.Argument(metavar="A")],
    second: Annotated[Path, typer.Argument(metavar="B")],
    as_json: AsJson = False,
) -> None:
    """Say whether two images show the same eye."""
    from edge_iris import library

    result = library.match(first, second)
    apart, limit = result.distance, result.threshold
    if as_json:
        print_json({"same": result.same_eye, "distance": apart, "threshold": limit})
        return
    verdict = "Same eye" if result.same_eye else "Different eyes"
    say(f"{verdict}: distance {apart:.3f}, threshold {limit:.3f} (lower is more alike).", "bold")
    next_step("inspect", first, second, "--out", "inspected", why="to see what was compared")


@app.command(rich_help_panel=PANEL)
def inspect(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the pictures go.")],
    as_json: AsJson = False,
) -> None:
    """Draw what recognition sees in each image: boundaries, mask, strip and quality."""
    from edge_iris.images.pictures import encode_png, read_image
    from edge_iris.vision.inspection import bare_strip, draw_sheet
    from edge_iris.vision.overlay import usable_mask
    from edge_iris.vision.pipeline import read_eye, refusal_of

    targets = _picture_paths(images, out)
    _refuse_to_overwrite(images, [path for paths in targets for path in paths.values()])
    out.mkdir(parents=True, exist_ok=True)

    def draw(index: int) -> "Reading | ImageError | None":
        try:
            image = read_image(images[index])
        except ImageError as error:
            return error
        reading = read_eye(image)
        drawn = draw_sheet(image, reading), usable_mask(reading, image.shape), *bare_strip(reading)
        for path, picture in zip(targets[index].values(), drawn, strict=True):
            path.write_bytes(encode_png(picture))
        return reading

    unread = []
    results = map_in_parallel(draw, range(len(images)))
    for path, written, result in zip(images, targets, results, strict=True):
        if isinstance(result, ImageError):
            unread.append(str(result))
            if as_json:
                print_json({"image": str(path), "reason": str(result)})
        elif as_json:
            files = {kind: str(file) for kind, file in {"image": path, **written}.items()}
            print_json(files | _measurements(result))
        else:
            figures = f" ({result.quality.describe()})" if result else ""
            say(f"{path}: {refusal_of(result) or 'good'}{figures}")
    if len(unread) < len(images) and not as_json:
        say(f"Next, open the pictures in {out}", "bold")
    if unread:
        raise EdgeIrisError("\n".join(unread))


def _measurements(reading: "Reading | None") -> dict[str, object]:
    from edge_iris.vision.pipeline import refusal_of

    eye, quality = (reading.eye, reading.quality) if reading else (None, None)
    return {
        "reason": refusal_of(reading) or "good",
        "pupil": eye and asdict(eye.pupil),
        "iris": eye and asdict(eye.iris),
        "quality": quality and asdict(quality) | {"score": quality.score},
    }


def _picture_paths(images: Sequence[Path], out: Path) -> list[dict[str, Path]]:
    """Images that share a stem get STEM-2, STEM-3 and so on."""
    taken: set[str] = set()
    repeats: dict[str, int] = {}
    paths = []
    for image in images:
        stem, key = image.stem, image.stem.casefold()
        while taken & (names := {f"{stem}{end}".casefold() for end in _ENDINGS.values()}):
            repeats[key] = repeats.get(key, 1) + 1
            stem = f"{image.stem}-{repeats[key]}"
        taken |= names
        paths.append({kind: out / f"{stem}{end}" for kind, end in _ENDINGS.items()})
    return paths


def _refuse_to_overwrite(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    protected = {identity(path) for path in inputs if path.exists()}
    for path in outputs:
        if path.exists() and identity(path) in protected:
            raise EdgeIrisError(f"That would overwrite the image {path}. Choose another --out.")


@app.command(rich_help_panel=PANEL)
def compare(
    folder: Annotated[Path, typer.Argument(help="PERSON/left/* and PERSON/right/*.")],
    out: Annotated[
        Path,
        typer.Option(metavar="FILE.npz", parser=file_name, help="Gets `paths` and `distance`."),
    ],
    as_json: AsJson = False,
) -> None:
    """Compare every image in a folder with every other, and print the error rates."""
    import numpy as np

    from edge_iris.research.folder import read_folder
    from edge_iris.research.pairs import all_distances
    from edge_iris.research.rates import FALSE_MATCH_RATES, Scores

    eyes = read_folder(folder)
    samples, files = eyes.samples, [sample.path for sample in eyes.samples]
    if len(files) > MAX_COMPARED_IMAGES:
        raise EdgeIrisError(
            f"{folder} holds {len(files):,} images, and the limit is {MAX_COMPARED_IMAGES:,}."
        )
    for name, reason in eyes.skipped.items():
        warn(f"Left out {name}: {reason}")
    with output_file(out, ".npz") as file:
        found = list(track(map_in_parallel(_any_code, files), "Reading eyes", len(files)))
        for sample, error in zip(samples, found, strict=True):
            if isinstance(error, ImageError):
                warn(f"{sample.eye}: {error}")
        codes = [None if isinstance(each, ImageError) else each for each in found]
        distance = all_distances(codes, track)
        np.savez(
            file, paths=[f"{each.eye}/{each.path.name}" for each in samples], distance=distance
        )

    no_iris = sum(code is None for code in codes)
    rates = Scores.of_all_pairs(distance, [sample.eye for sample in samples]).summary()
    if as_json:
        print_json({"images": len(files), "refused_images": no_iris, **rates})
        return
    say(f"{counted(len(files), 'image')}, {no_iris:,} with no iris found.")
    say(f"Pairs: {rates['owner_pairs']:,} of owners, {rates['stranger_pairs']:,} of strangers.")
    say(f"Equal error rate: {_percent(rates['eer'])}")
    for rate in FALSE_MATCH_RATES:
        missed = _percent(rates[f"fnmr_at_{rate}"])
        say(f"Owners' pairs missed at a false match rate of {rate}: {missed}")
    say(f"The distances are in {out}")
    next_step("evaluate", folder, "--out", "report", why="for plots and the worst cases")


def _any_code(path: Path) -> "IrisCode | ImageError | None":
    """The code of whatever iris the image holds, even one that the quality gate would refuse."""
    from edge_iris.images.pictures import read_image
    from edge_iris.vision.pipeline import read_eye

    try:
        reading = read_eye(read_image(path))
    except ImageError as error:
        return error
    return reading.code if reading else None


def _percent(share: float | None) -> str:
    return "too few pairs to say" if share is None else f"{share:.3%}"
