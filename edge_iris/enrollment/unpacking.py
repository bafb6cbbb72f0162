"""Videos and iris records as the still pictures that enrolment takes. The site keeps only those."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from edge_iris.enrollment import best_frames, objections
from edge_iris.enrollment.best_frames import FilmedEye, best_of
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.pictures import Picture
from edge_iris.errors import EdgeIrisError
from edge_iris.images import iso_records
from edge_iris.images.formats import is_record, is_video
from edge_iris.images.parallel import map_in_parallel
from edge_iris.images.pictures import decode_record_image, encode_png
from edge_iris.protocol.messages import Side
from edge_iris.site.site import Progress
from edge_iris.vision.refusal import Refusal

_FEW_VIDEOS = 2
_MOST_EYES_SHOWN = 6
_BRIEF = 0.25  # An eye seen for less than this share of the main eye's time is a look aside.
_IN_DOUBT = 4  # The frames shown of each eye that the user is asked about.

_Chosen = tuple[FilmedEye, Side | None, Objection | None]


def unpacked(files: Sequence[Picture], progress: Progress | None = None) -> Iterator[list[Picture]]:
    """The pictures of each file."""
    videos = [file for file in files if is_video(file.path)]
    filmed = enumerate(map_in_parallel(_of_video, videos, few=_FEW_VIDEOS), 1)
    for file in files:
        if is_video(file.path):
            done, pictures = next(filmed)
            if progress:
                progress(done, len(videos))
            yield pictures
        else:
            yield _of_record(file) if is_record(file.path) else [file]


def _of_record(record: Picture) -> list[Picture]:
    try:
        data = record.read()
        if not data.startswith(iso_records.SIGNATURE):
            return [record]
        sides = [image.side or record.side for image in iso_records.images_in(data, record.path)]
    except EdgeIrisError:
        return [record]  # It is refused when it is examined, as any damaged image is.
    if len(sides) == 1:
        return [replace(record, side=sides[0])]
    return [
        replace(record, part=f"image {n + 1}", side=side, read=partial(_record_image, record, n))
        for n, side in enumerate(sides)
    ]


def _record_image(record: Picture, place: int) -> bytes:
    image = iso_records.images_in(record.read(), record.file_name)[place]
    return encode_png(decode_record_image(image, record.file_name))


def _of_video(video: Picture) -> list[Picture]:
    try:
        data = video.read()
        sightings = best_frames.sightings_in(data, video.file_name)
        if not sightings:
            return [replace(video, doubt=objections.poor(Refusal.NO_EYE))]
        chosen = _choose(sightings, video.side)
        files = best_frames.cut_out(data, video.file_name, [sighting for sighting, _, _ in chosen])
    except EdgeIrisError as error:
        return [replace(video, doubt=objections.unreadable(error))]
    return [
        replace(
            video, part=f"at {seen.seconds:.2f} s", side=side, read=partial(bytes, png), doubt=doubt
        )
        for (seen, side, doubt), png in zip(chosen, files, strict=True)
    ]


def _choose(sightings: Sequence[FilmedEye], side: Side | None) -> list[_Chosen]:
    eyes = best_frames.eyes_among(sightings)
    if not eyes:
        telling = best_frames.most_telling(sightings)
        return [(telling, side, objections.poor(telling.refusal or Refusal.NO_EYE))]
    main = [eye for eye in eyes if len(eye) >= _BRIEF * len(eyes[0])]
    brief = [best_of(eye, 1)[0] for eye in eyes[len(main) : _MOST_EYES_SHOWN]]
    return _of_main_eyes(main, side) + _all(brief, None, objections.SEEN_BRIEFLY)


def _of_main_eyes(eyes: list[list[FilmedEye]], side: Side | None) -> list[_Chosen]:
    """Nothing shows that two eyes are one person's, so a second is never taken unasked."""
    match eyes:
        case [eye]:
            return _all(best_of(eye), side)
        case [one, other] if not best_frames.seen_together(one, other):
            both = [*best_of(one, _IN_DOUBT), *best_of(other, _IN_DOUBT)]
            return _all(both, None, objections.EYES_IN_TURN)
        case [one, other] if side:
            # Facing the camera, a person's left eye is on the picture's right.
            eye = (max if side == "left" else min)(one, other, key=_across)
            return _all(best_of(eye), side)
        case [one, other]:
            second = _all(best_of(other, _IN_DOUBT), None, objections.SECOND_EYE)
            return _all(best_of(one), None) + second
        case _:
            shown = [best_of(eye, 1)[0] for eye in eyes[:_MOST_EYES_SHOWN]]
            return _all(shown, None, objections.SEVERAL_PEOPLE)


def _all(
    sightings: Iterable[FilmedEye], side: Side | None, doubt: Objection | None = None
) -> list[_Chosen]:
    return [(sighting, side, doubt) for sighting in sightings]


def _across(eye: Sequence[FilmedEye]) -> float:
    return fmean(each.iris.x for each in eye)
