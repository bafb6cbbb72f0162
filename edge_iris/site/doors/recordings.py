"""Opens a door's recording of a visit. The site stores none, so erasure has none to miss."""

from dataclasses import dataclass
from pathlib import Path

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.recording import Recording
from edge_iris.protocol.rules import Person
from edge_iris.protocol.sealing import read_sealed
from edge_iris.site.doors.opening import opener
from edge_iris.site.gallery.derive import refresh_templates
from edge_iris.site.gallery.galleries import gallery_of
from edge_iris.site.site import Site
from edge_iris.vision.search import Gallery


@dataclass(frozen=True, slots=True)
class OpenedRecording:
    """`gallery` has today's eyes of those whom the door knew then, and `owners` says whose."""

    door: str
    recording: Recording
    recognised: str | None  # Whose iris the door took it for.
    gallery: Gallery
    owners: list[Person]


def open_recording(site: Site, path: Path) -> OpenedRecording:
    opened = opener(site)(read_sealed(path), path.name)
    if not isinstance(recording := opened.message, Recording):
        raise EdgeIrisError(f"{path.name} is a door's sealed file, but not a recording.")
    refresh_templates(site)
    with site.transaction():
        shown = None if recording.person is None else site.find_person(recording.person)
        if recording.person is not None and not (shown and shown.eyes):
            raise EdgeIrisError(
                f"{path.name} shows someone whose eyes have been erased from this site, so it is "
                "not replayed. Delete the file."
            )
        known, waived = set(recording.people), set(recording.waived)
        people = [person for person in site.people() if person.id in known]
        owners = [
            Person(person.name, id=person.id, reflex_waived=person.id in waived)
            for person in people
            for _ in person.usable_eyes
        ]
        name = shown.name if shown else None
        return OpenedRecording(opened.door.name, recording, name, gallery_of(site, people), owners)
