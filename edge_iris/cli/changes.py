"""How every command that changes the site ends: with who gains and who loses."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from pathlib import Path

from edge_iris.cli.arguments import open_site
from edge_iris.cli.link_reports import tell_delivered
from edge_iris.cli.reports import warn_of_leftovers
from edge_iris.cli.terminal import held_back, next_step, progress, say
from edge_iris.site.changes.saving import Effect, changing, refused_gains_warning
from edge_iris.site.changes.wording import no_gain_or_loss, sentences, still_admitting
from edge_iris.site.doors.broker import is_linked
from edge_iris.site.doors.copies import needs_confirmation
from edge_iris.site.doors.status import door_status, doors_behind, doors_behind_on_losses
from edge_iris.site.site import Site
from edge_iris.text.command_advice import explained

# Summed over the doors. Above it, a change that takes nothing away is sent in the background.
_MOST_PEOPLE_SENT_AT_ONCE = 500


@contextmanager
def change_site(path: Path) -> Iterator[Site]:
    """Open the site for one quick change."""
    with open_site(path) as site, reported(site):
        yield site


@contextmanager
def reported(site: Site, *, atomic: bool = True, as_json: bool = False) -> Iterator[Effect]:
    """`changing`, then its report. Ask any question first: an atomic block locks the site."""
    beside_json = redirect_stdout(sys.stderr) if as_json else nullcontext()

    def tell_doors() -> None:
        with beside_json:
            (_send_and_tell if is_linked(site) else _tell_doors_to_visit)(site, effect)
            if warning := refused_gains_warning(effect, site):
                say(warning, "bold red")

    with ExitStack() as afterwards:
        # What an atomic block says is held back, since it is true only once the change is saved.
        with held_back() if atomic else nullcontext():
            with changing(site, atomic=atomic) as effect:
                yield effect
            afterwards.callback(tell_doors)  # Even if printing fails, as into `head`.
        with beside_json:
            tell_gains_and_losses(site, effect)


def tell_gains_and_losses(site: Site, effect: Effect) -> None:
    for sentence in sentences(site, effect.gains, "gain"):
        say(sentence, "yellow")
    for sentence in sentences(site, effect.losses, "lose"):
        say(sentence)
    if not (effect.gains or effect.losses):
        say(no_gain_or_loss(effect))


def send_to_doors(site: Site) -> None:
    """Sends a linked site's doors what they lack, after a change that `reported` did not see."""
    _send_and_tell(site, Effect(changed=True))


def _send_and_tell(site: Site, effect: Effect) -> None:
    # Whoever gives a command again, as after an outage, wants to hear that it got through.
    if repeated := not (effect.changed or effect.kept_out):
        effect.awaited = doors_behind_on_losses(site)
    behind = [door_status(site, name) for name in doors_behind(site)]
    is_large = sum(status.people for status in behind) > _MOST_PEOPLE_SENT_AT_ONCE
    if is_large and not (effect.cannot_wait or needs_confirmation(site)):
        from edge_iris.site.link.background import send_in_background

        send_in_background(site)
        say(f"Being sent in the background to: {', '.join(s.door.name for s in behind)}.")
        next_step("status", site.path, why="to see that it has arrived")
        return
    if behind or effect.cannot_wait:
        _send_now(site, effect)
        for name in effect.awaited if repeated else ():
            warn_of_leftovers(door_status(site, name))
    if effect.may_still_admit:
        say(still_admitting(effect), "bold red")
    if effect.to_export:
        say(f"Doors that need a new bundle: {', '.join(effect.to_export)}.")
    if needs_confirmation(site):
        next_step("confirm", site.path)
    elif effect.to_export or effect.may_still_admit:
        next_step("sync", site.path)
    elif site.doors() and not behind:
        say("No door needs a new bundle.")


def _send_now(site: Site, effect: Effect) -> None:
    from edge_iris.site.link.delivery import send_change
    from edge_iris.site.link.session import SiteLink

    with SiteLink(site) as link, progress("Sending") as report:
        delivered = send_change(link, effect, report)
    if delivered.problem:
        say(f"The change is saved, but was not sent. {explained(delivered.problem)}", "bold red")
    tell_delivered(site, delivered)


def _tell_doors_to_visit(site: Site, effect: Effect) -> None:
    if effect.may_still_admit:
        say(still_admitting(effect), "bold red")
    if effect.to_export:
        say(f"Doors that need a new bundle: {', '.join(effect.to_export)}.")
    if doors := effect.to_export or effect.may_still_admit:
        why = "" if effect.to_export else "unless the last bundle is on its way"
        next_step("export", site.path, doors[0], "--out", f"{doors[0]}.bundle", why=why)
    elif site.doors():
        say("No door needs a new bundle.")
