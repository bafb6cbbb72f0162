"""Reads one person's pictures, and works out the eyes to store. Nothing here uses the site."""

from collections.abc import Collection, Sequence

from edge_iris.enrollment import objections
from edge_iris.enrollment.identity import OnRecord
from edge_iris.enrollment.pictures import FileChangedError, Picture, Verdict, originals, refuse
from edge_iris.enrollment.sorting import OfferedEye, sort_pictures, sort_replacements
from edge_iris.enrollment.submissions import Confirmed
from edge_iris.errors import EdgeIrisError, ImageError, Remedy, Step
from edge_iris.images.pictures import decode_image
from edge_iris.site.gallery.stored_eye import StoredEye
from edge_iris.vision.channel import is_visible_light
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.quality import LIKELY_PRINT_ODDS
from edge_iris.vision.matching.lookalikes import turned_onto
from edge_iris.vision.matching.same_eye import groups_of, matches
from edge_iris.vision.pipeline import choose_eye, read_eyes, refusal_of

_InFolder = tuple[tuple[str, ...] | None, IrisCode]


def examine(pictures: Sequence[Picture], known: OnRecord, confirmed: Confirmed) -> list[OfferedEye]:
    """Gives a verdict to each picture that is stored already, or that is not to be stored."""
    replace, other_eye = confirmed.get("replace", False), confirmed.get("other_eye", False)
    ask = confirmed.get("ask_about_pairs", False)
    for picture in pictures:
        if objection := known.objection_to(picture):
            refuse([picture], objection)
    if not replace:
        _settle_stored(pictures, known.eyes)
    first = originals(picture for picture in pictures if picture.pending)
    for picture in pictures:
        if picture.pending and first.get(picture.sha256, picture) is picture:
            _read(picture, other_eye=other_eye)
    if not (good := [picture for picture in pictures if picture.good]):
        return []
    if not _folders_agree(pictures, () if replace else known.files, known.eyes):
        refuse(good, objections.SEVERAL_FOLDERS)
        return []

    lone_pair = ask or other_eye
    if replace:
        eyes = sort_replacements(good, known.eyes, other_eye=other_eye, lone_pair=lone_pair)
    else:
        offered = {picture.sha256 for picture in pictures}
        vouched = [eye for eye in known.eyes if not offered.isdisjoint(eye.files)]
        eyes = sort_pictures(good, known.eyes, vouched, other_eye=other_eye, lone_pair=lone_pair)
    for eye in eyes:
        _fuse(eye)
    if len(eyes) == 2 and all(eye.pending and not eye.grows for eye in eyes):
        _check_pair(eyes, ask=ask and not other_eye)
    return [eye for eye in eyes if eye.pending]


def _settle_stored(pictures: Sequence[Picture], stored: Sequence[StoredEye]) -> None:
    records = {sha256: record for eye in stored for sha256, record in eye.files.items()}
    for picture in pictures:
        if picture.pending and (record := records.get(picture.sha256)):
            if record.problem:
                refuse([picture], objections.no_longer_passes(record.problem))
            else:
                picture.verdict, picture.visible_light = Verdict.ALREADY, record.visible_light


def _read(picture: Picture, *, other_eye: bool) -> None:
    objection: objections.Objection | None
    try:
        image = decode_image(picture.contents(), picture.file_name)
    except FileChangedError:
        objection = objections.CHANGED
    except EdgeIrisError as error:
        # A file that could not be opened may open next time, but a damaged image stays damaged.
        objection = objections.unreadable(error, waits=not isinstance(error, ImageError))
    else:
        reading = choose_eye(read_eyes(image), side=picture.side)
        if reading:
            picture.template, picture.centre = reading.template, reading.centre
        refusal = refusal_of(reading)
        objection = objections.poor(refusal) if refusal else None
    answered = other_eye and picture.doubt and picture.doubt.remedy == Remedy(Step.OTHER_EYE)
    if objection := (None if answered else picture.doubt) or objection:
        refuse([picture], objection)
    else:
        picture.good, picture.visible_light = True, is_visible_light(image)
        # A light iris in colour is too often taken for a print.
        picture.looks_printed = (
            picture.code.print_odds > LIKELY_PRINT_ODDS and not picture.visible_light
        )


def _folders_agree(
    pictures: Sequence[Picture], stored_files: Collection[bytes], stored: Sequence[StoredEye]
) -> bool:
    """Whether eyes in common tie all the pictures' folders together, or to the stored person."""
    codes = {picture.sha256: picture.code for picture in pictures if picture.good}
    theirs = {picture.folder for picture in pictures if picture.sha256 in stored_files}
    good = [picture for picture in pictures if picture.sha256 in codes]
    if len({picture.folder for picture in good} | theirs) < 2:
        return True
    # None stands for the stored person, and for each folder that holds one of their files.
    members = [(None if p.folder in theirs else p.folder, codes[p.sha256]) for p in good]
    members += [(None, code) for eye in stored for code in eye.codes]
    groups = groups_of(members, _tied)
    return sum(bool(theirs) or any(f is not None for f, _ in group) for group in groups) == 1


def _tied(one: _InFolder, others: list[_InFolder]) -> list[bool]:
    same = matches(one[1], (code for _, code in others), strictly=True)
    return [match or folder == one[0] for match, (folder, _) in zip(same, others, strict=True)]


def _fuse(eye: OfferedEye) -> None:
    files = {picture.sha256 for picture in eye.pictures}
    if [(old.side, set(old.files)) for old in eye.replaces] == [(eye.side, files)]:
        for picture in eye.pictures:
            picture.verdict = Verdict.ALREADY
        return
    before = eye.grows.templates if eye.grows else []
    eye.fused = fuse([*before, *(picture.template for picture in eye.pictures if picture.template)])


def _check_pair(eyes: Sequence[OfferedEye], *, ask: bool) -> None:
    first, second = sorted(eyes, key=lambda eye: (-len(eye.pictures), eye.side or "~"))
    if any(matches(turned_onto(first.code, second.code), [second.code], strictly=True)):
        refuse(second.pictures, objections.turned_copy(of_stored=False))
    elif ask and not (first.side and second.side):
        refuse(first.pictures, objections.one_of_two_eyes("first"))
        refuse(second.pictures, objections.one_of_two_eyes("second"))
