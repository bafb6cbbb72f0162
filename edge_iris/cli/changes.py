"""How every command that changes the site ends: with who gains and who loses."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path

from edge_iris.cli.arguments import open_site
from edge_iris.cli.terminal import held_back, next_step, say
from edge_iris.site.effect_words import no_shift, sentences, still_admitting
from edge_iris.site.effects import Effect, changing
from edge_iris.site.site import Site


@contextmanager
def change_site(path: Path) -> Iterator[Site]:
    """Open the site for one quick change."""
    with open_site(path) as site, reported(site):
        yield site


@contextmanager
def reported(site: Site, *, atomic: bool = True, as_json: bool = False) -> Iterator[Effect]:
    """`changing`, then its report. Ask any question first: an atomic block locks the site."""
    # What an atomic block says is held back, since it is true only once the change is saved.
    with held_back() if atomic else nullcontext(), changing(site, atomic=atomic) as effect:
        yield effect
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        _tell(site, effect)


def tell_shifts(site: Site, effect: Effect) -> None:
    for sentence in sentences(site, effect.gains, "gain"):
        say(sentence, "yellow")
    for sentence in sentences(site, effect.losses, "lose"):
        say(sentence)
    if not (effect.gains or effect.losses):
        say(no_shift(effect))


def _tell(site: Site, effect: Effect) -> None:
    tell_shifts(site, effect)
    if effect.may_still_admit:
        say(still_admitting(effect), "bold red")
    if effect.to_export:
        say(f"Doors that need a new bundle: {', '.join(effect.to_export)}.")
    if doors := effect.to_export or effect.may_still_admit:
        why = "" if effect.to_export else "unless the last bundle is on its way"
        next_step("export", site.path, doors[0], "--out", f"{doors[0]}.bundle", why=why)
    elif site.doors():
        say("No door needs a new bundle.")
