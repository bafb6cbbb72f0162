"""How every form that is sent ends: with who gains and who loses, or refused as out of date."""

from collections.abc import Callable
from functools import wraps

from flask import Flask, g, request
from flask.typing import ResponseReturnValue

from edge_iris.desk.http import back, desk, field, notify, session, site
from edge_iris.errors import Remedy, Step
from edge_iris.site.changes.optimistic_lock import OutdatedViewError, require_unchanged
from edge_iris.site.changes.saving import Effect, changing, refused_gains_warning
from edge_iris.site.changes.wording import no_gain_or_loss, sentences, still_admitting
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.link.delivery import Delivered

_Handler = Callable[..., ResponseReturnValue]

# Each form of these is one transaction. Other work saves as it goes, or must not lock the site.
_QUICK = {"people", "rules", "groups", "closures"}
# Nobody expects these to change who may pass, so they are spared the news that they did not.
_NOT_ABOUT_ACCESS = {
    "alerts.add",
    "alerts.remove",
    "alerts.send_test",
    "doors.config",
    "doors.export",
    "doors.export_all",
    "doors.key",
    "doors.read_stick",
    "doors.remove",
    "link.capture",
    "link.discard",
    "link.unlock",
    "log.set_limit",
    "operators.add",
    "operators.remove",
    "operators.set_password",
    "operators.set_role",
    "people.export",
    "roster.answer",
    "roster.cancel",
    "roster.export",
    "roster.forget",
    "roster.map_heading",
    "roster.map_value",
    "roster.upload",
    "site.back_up",
    "site.change_passphrase",
    "site.confirm_list",
}


def report_changes(app: Flask) -> None:
    """Wrap every view that takes a form, but for the gate's, which open or close the site."""
    posted = {rule.endpoint for rule in app.url_map.iter_rules() if "POST" in (rule.methods or ())}
    for endpoint in posted:
        if not endpoint.startswith(("gate.", "sign_in.")):
            app.view_functions[endpoint] = _reported(app.view_functions[endpoint])  # type: ignore[arg-type]


def _reported(view: _Handler) -> _Handler:
    @wraps(view)
    def run(**values: object) -> ResponseReturnValue:
        said = len(session().notices)
        try:
            with changing(site(), atomic=request.blueprint in _QUICK) as effect:
                if field("seen"):
                    require_unchanged(site(), field("seen"))
                g.effect = effect
                response = view(**values)
        except OutdatedViewError as error:
            notify(f"{error} The page now shows how things stand.", "bad")
            return back()
        except BaseException:
            del session().notices[said:]  # They tell of what was not saved.
            raise
        if desk().team:
            _leave_out_colleagues_changes(effect)
        _tell(effect)
        return response

    return run


def _leave_out_colleagues_changes(effect: Effect) -> None:
    """The effect of work that is not one transaction includes what others saved meanwhile."""
    if request.blueprint in ("enrol", "camera"):
        enrolment = session().held.enrolment
        own = {each.person.id for each in enrolment.people if each.person} if enrolment else set()
    elif request.endpoint in _NOT_ABOUT_ACCESS:
        own = set()
    else:
        return
    effect.gains = [gain for gain in effect.gains if gain.person_id in own]
    effect.losses = [loss for loss in effect.losses if loss.person_id in own]
    if not effect.losses:
        effect.may_still_admit = []


def _tell(effect: Effect) -> None:
    linked = is_linked(site())
    delivered = None
    if linked and effect.cannot_wait:
        delivered = session().syncer.send_now(effect)
    behind = [] if linked else effect.may_still_admit or effect.to_export
    export = Remedy(Step.EXPORT, behind[0] if len(behind) == 1 else "") if behind else None
    losses = sentences(site(), effect.losses, "lose")
    if effect.gains:
        notify(
            "\n".join(sentences(site(), effect.gains, "gain")), "warn", None if losses else export
        )
    elif not losses and request.endpoint not in _NOT_ABOUT_ACCESS:
        notify(no_gain_or_loss(effect), "plain")
    if effect.may_still_admit:
        notify("\n".join([*losses, still_admitting(effect)]), "bad", export)
    elif losses:
        notify("\n".join(losses), "plain", export)
    if warning := refused_gains_warning(effect, site()):
        notify(warning, "bad")
    if delivered:
        _tell_delivered(delivered)
    if linked and effect.gains and effect.to_export:
        notify(f"The desk sends this by itself to: {', '.join(effect.to_export)}.", "plain")


def _tell_delivered(delivered: Delivered) -> None:
    if delivered.confirmed:
        notify(f"Confirmed by: {', '.join(delivered.confirmed)}.")
    if delivered.under_way:
        text = (
            f"Still on its way to: {', '.join(delivered.under_way)}. "
            "The overview warns of each door until it has confirmed."
        )
        notify(text, "warn")
    if delivered.waiting:
        text = (
            f"Not confirmed by: {', '.join(delivered.waiting)}. The bundle waits on the broker. "
            "A door that is not on the link needs a stick."
        )
        notify(text, "warn", Remedy(Step.EXPORT))
    if delivered.unsent:
        text = (
            f"The change is saved, but was not sent to: {', '.join(delivered.unsent)}. "
            "The desk tries again for as long as it is unlocked. Or use a stick."
        )
        notify(text, "bad", Remedy(Step.EXPORT))
