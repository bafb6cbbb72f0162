"""What `enroll` prints."""

from typing import TYPE_CHECKING

from edge_iris.cli import reports
from edge_iris.cli.terminal import next_step, print_json, say, warn
from edge_iris.errors import Remedy, Step
from edge_iris.site.access.rules import access_of
from edge_iris.site.records import ENOUGH_IMAGES, PersonRecord, PersonStatus
from edge_iris.site.site import Site
from edge_iris.text.command_advice import advised
from edge_iris.text.lists import counted, listed

if TYPE_CHECKING:
    from edge_iris.enrollment.objections import Objection
    from edge_iris.enrollment.outcomes import Enrolment
    from edge_iris.enrollment.pictures import Picture


def print_pictures_as_json(enrolment: "Enrolment") -> None:
    for outcome in enrolment.people:
        for each in outcome.pictures:
            print_json(
                {
                    "image": each.path,
                    "part": each.part or None,
                    "person": outcome.name,
                    "person_id": outcome.person.id if outcome.person else None,
                    "side": each.side,
                    "verdict": each.verdict,
                    "reason": each.reason or None,
                    "advice": _advice(each.objection) if each.objection else None,
                    "visible_light": each.visible_light,
                }
            )
    for skipped in enrolment.skipped:
        print_json(
            {"image": skipped.path, "person": None, "verdict": "skipped", "reason": skipped.reason}
        )


def print_refusals(enrolment: "Enrolment") -> None:
    for skipped in enrolment.skipped:
        cause = f"skipped  {skipped.path}: {skipped.reason.rstrip('.')}."
        say(advised(cause, skipped.remedy), "yellow")
    for outcome in enrolment.people:
        refused: dict[tuple[str, Objection], list[Picture]] = {}
        for each in outcome.pictures:
            if each.objection:
                refused.setdefault((each.path, each.objection), []).append(each)
        for (path, objection), parts in refused.items():
            what = parts[0].label if len(parts) == 1 else f"{path} ({len(parts)} pictures)"
            say(f"refused  {what}: {objection.reason}. {_advice(objection)}".rstrip(), "yellow")


def print_warnings(site: Site, enrolment: "Enrolment", *, captures_kept: bool = True) -> None:
    reports.warn_of_failed_eyes(site)
    reports.warn_of_tightening(site)
    for outcome in enrolment.people:
        label = site.label(outcome.person) if outcome.person else outcome.name
        if outcome.resembles:
            others = " or ".join(f'"{site.label(person)}"' for person in outcome.resembles)
            warn(f'"{label}" is added as a new person. Check that this is not {others}.')
        if outcome.needs_waiver:
            cause = f"{label}'s pupil did not answer the door's light, so doors will refuse them."
            warn(advised(cause, Remedy(Step.WAIVE_REFLEX, label)))
        if outcome.looks_printed:
            warn(
                f"{label} seems to wear a patterned contact lens, so doors may often refuse them. "
                "Take new pictures without it, and enrol those with --replace."
            )
        if captures_kept and outcome.waits and (capture := outcome.submission.capture):
            cause = f"The door keeps {label}'s capture, {capture.path}, until it is dealt with."
            warn(advised(cause, Remedy(Step.DISCARD_CAPTURE)))
    if enrolment.any_enrolled:
        reports.warn_of_visible_light(site, enrolment.in_visible_light)


def print_summary(site: Site, enrolment: "Enrolment") -> None:
    from edge_iris.enrollment.pictures import Verdict

    people = _people(enrolment)
    new, already = enrolment.count(Verdict.ENROLLED), enrolment.count(Verdict.ALREADY)
    eyes = sum(len(person.usable_eyes) for person in people)
    say(
        f"{counted(new, 'image')} enrolled, {already:,} there already, "
        f"{enrolment.count(Verdict.REFUSED):,} refused. "
        f"That makes {counted(eyes, 'eye')} of {counted(len(people), 'person')}.",
        "green",
    )
    present = {person.id for person in people if person.usable_eyes}
    absent = (o.name for o in enrolment.people if not (o.person and o.person.id in present))
    if missed := [*dict.fromkeys(absent)]:
        warn(f"Not enrolled: {listed(missed)}.")
    if few := [site.label(p) for p in people if not all(eye.enough for eye in p.eyes)]:
        say(f"An eye with fewer than {ENOUGH_IMAGES} images works less well: {listed(few)}.")
    for person in people:
        if person.status != PersonStatus.ACTIVE:
            warn(f"{site.label(person)} stays {person.status}; enrolling does not change that.")


def print_next_step(site: Site, enrolment: "Enrolment") -> None:
    doors, active = site.doors(), (p for p in _people(enrolment) if p.status == PersonStatus.ACTIVE)
    if not doors:
        next_step("pair", site.path, "front", "--out", "front.key", "--everyone")
    elif first := next((person for person in active if not access_of(site, person.id)), None):
        why = "for each who has no door yet"
        next_step("allow", site.path, site.label(first), doors[0].name, why=why)


def _people(enrolment: "Enrolment") -> list[PersonRecord]:
    return list({o.person.id: o.person for o in enrolment.people if o.person}.values())


def _advice(objection: "Objection") -> str:
    return advised(objection.advice and f"{objection.advice.rstrip('.')}.", objection.remedy)
