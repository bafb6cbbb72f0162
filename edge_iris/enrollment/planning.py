"""Working out what enrolment would do with one person's pictures. Nothing here uses the site."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from edge_iris.enrollment import objections
from edge_iris.enrollment.comparing import belong_together, codes_in, same_when_turned
from edge_iris.enrollment.jobs import Job
from edge_iris.enrollment.objections import Objection
from edge_iris.enrollment.outcomes import PictureOutcome, PictureVerdict
from edge_iris.enrollment.pictures import BadPicture, GoodPicture, examine
from edge_iris.enrollment.sorting import Labelled, SortedEye, groups_of, sort_pictures, to_replace
from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.messages import Side
from edge_iris.site.records import EyeRecord
from edge_iris.vision.encoding.fusion import fuse
from edge_iris.vision.encoding.iris_code import IrisCode
from edge_iris.vision.encoding.template import EnrolledEye, Template


@dataclass(frozen=True, slots=True)
class PlannedEye:
    """It takes over the images of the stored eye that it `grows`. Those that it `ousts` go."""

    side: Side | None
    pictures: dict[int, GoodPicture]
    fused: EnrolledEye
    grows: EyeRecord | None = None
    ousts: Sequence[EyeRecord] = ()


@dataclass(slots=True)
class Plan:
    """Pictures go by their place in the submission. `codes` has those of poor pictures too."""

    job: Job
    outcomes: dict[int, PictureOutcome] = field(default_factory=dict)
    copies: dict[int, int] = field(default_factory=dict)
    codes: dict[int, IrisCode] = field(default_factory=dict)
    good: dict[int, GoodPicture] = field(default_factory=dict)
    eyes: list[PlannedEye] = field(default_factory=list)

    def accept(self, place: int, verdict: PictureVerdict, visible_light: bool) -> None:
        picture = self.job.submission.pictures[place]
        self.outcomes[place] = PictureOutcome(picture, verdict, None, visible_light)

    def refuse(self, places: Iterable[int], objection: Objection) -> None:
        for n in places:
            picture = self.job.submission.pictures[n]
            self.outcomes[n] = PictureOutcome(picture, PictureVerdict.REFUSED, objection)


def plan_for(job: Job) -> Plan:
    plan = Plan(job)
    shown = _examine_new(plan)
    if not plan.good:
        return plan
    known = [Labelled(eye.side, _codes_of(job, eye)) for eye in job.stored]
    if not _folders_agree(plan, shown, known):
        plan.refuse(plan.good, objections.SEVERAL_FOLDERS)
        return plan

    places, stored = list(plan.good), list(job.stored)
    offered = [Labelled(job.submission.pictures[n].side, plan.codes[n]) for n in places]
    other_eye = job.confirmed.get("other_eye", False)
    if job.confirmed.get("replace"):
        eyes, refused = to_replace(known, offered, belong_together, other_eye=other_eye)
    else:
        vouched = set(shown.values())
        eyes, refused = sort_pictures(known, offered, belong_together, vouched, other_eye=other_eye)
    for n, objection in refused.items():
        plan.refuse([places[n]], objection)
    for eye in eyes:
        _plan_eye(plan, eye, {places[n]: plan.good[places[n]] for n in eye.pictures}, stored)

    if len(plan.eyes) == 2 and not any(eye.grows for eye in plan.eyes):
        first, second = sorted(plan.eyes, key=lambda eye: (-len(eye.pictures), eye.side or "~"))
        if same_when_turned(first.fused.code, second.fused.code):
            plan.eyes = [first]
            plan.refuse(second.pictures, objections.turned_copy(of_stored=False))
    return plan


def _examine_new(plan: Plan) -> dict[int, int]:
    """Settle the pictures that are barred, stored already or no good.

    Returns, for each that is stored, the place of its eye among the person's.
    """
    job, shown = plan.job, {}
    stored = () if job.confirmed.get("replace") else enumerate(job.stored.values())
    held = {image.record.sha256: (eye, image.record) for eye, images in stored for image in images}
    first: dict[bytes, int] = {}
    for n in range(len(job.submission.pictures)):
        if n in job.barred:
            plan.refuse([n], job.barred[n])
        elif (digest := job.digests[n]) in held:
            shown[n], record = held[digest]
            if record.problem:
                plan.refuse([n], objections.no_longer_passes(record.problem))
            else:
                plan.accept(n, PictureVerdict.ALREADY, record.visible_light)
        elif digest and first.setdefault(digest, n) != n:
            plan.copies[n] = first[digest]  # A copy must not count as a second vote.
        else:
            _examine(plan, n)
    return shown


def _examine(plan: Plan, place: int) -> None:
    picture = plan.job.submission.pictures[place]
    try:
        result = examine(picture.read(), picture.file_name, side=picture.side)
    except EdgeIrisError as error:
        result = BadPicture(objections.unreadable(error, waits=True))
    if result.template:
        plan.codes[place] = result.template.code
    doubt = picture.doubt
    if doubt and not (
        doubt.remedy == Remedy(Step.OTHER_EYE) and plan.job.confirmed.get("other_eye")
    ):
        plan.refuse([place], doubt)
    elif isinstance(result, BadPicture):
        plan.refuse([place], result.objection)
    else:
        plan.good[place] = result


def _templates_of(job: Job, eye: EyeRecord) -> list[Template]:
    return [Template.from_bytes(image.template) for image in job.stored[eye] if image.template]


def _codes_of(job: Job, eye: EyeRecord) -> Sequence[IrisCode]:
    return codes_in(job.refused[eye]) if eye.problem else [t.code for t in _templates_of(job, eye)]


def _folders_agree(
    plan: Plan,
    shown: dict[int, int],
    known: Sequence[Labelled[Sequence[IrisCode]]],
) -> bool:
    """Whether eyes in common tie all of the pictures' folders together, or to the person."""
    pictures, person = plan.job.submission.pictures, ("",)
    tied = {pictures[n].folder for n in shown}
    places = [n for n in range(len(pictures)) if plan.copies.get(n, n) in plan.good]
    if len({pictures[n].folder for n in places} | tied) < 2:
        return True
    members = [
        (person if (folder := pictures[n].folder) in tied else folder, plan.copies.get(n, n))
        for n in places
    ]
    codes = [(folder, plan.codes[n]) for folder, n in members]
    codes += [(person, code) for eye in known for code in eye.value]
    groups = groups_of(codes, lambda a, b, _: a[0] == b[0] or belong_together(a[1], b[1], True))
    return sum(bool(tied) or min(group) < len(members) for group in groups) == 1


def _plan_eye(
    plan: Plan, eye: SortedEye, pictures: dict[int, GoodPicture], stored: list[EyeRecord]
) -> None:
    job = plan.job
    grows = None if eye.known is None else stored[eye.known]
    ousts = [stored[n] for n in eye.ousts]
    if [(old.side, {i.record.sha256 for i in job.stored[old]}) for old in ousts] == [
        (eye.side, {picture.sha256 for picture in pictures.values()})
    ]:
        for n, picture in pictures.items():
            plan.accept(n, PictureVerdict.ALREADY, picture.visible_light)
        return
    before = _templates_of(job, grows) if grows else []
    fused = fuse([*before, *(picture.template for picture in pictures.values())])
    plan.eyes.append(PlannedEye(eye.side, pictures, fused, grows, ousts))
