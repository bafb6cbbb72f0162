"""What `setup` asks about a door that drives its own lock: fire, open hours, bolt, two factors."""

import typer

from edge_iris.door.cli.questions import Interview, choose
from edge_iris.door.config import Level
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import format_hours, parse_hours

_FIRE_PIN = 19
_NO_ONE_SHOT = (
    "  This CANNOT WORK WITH THE 10 s ONE-SHOT TIMER, which locks the door again whatever the Pi "
    "asks. Leave the timer out."
)
# The section and key that turn each mode on.
_SWITCHES = (
    ("inputs", "fire_pin"),
    ("open_hours", "weekly"),
    ("lock", "bolt"),
    ("second_factor", "enabled"),
)


def ask_modes(interview: Interview) -> None:
    in_use = any(interview.known(section, key) for section, key in _SWITCHES)
    if not typer.confirm("\nAny of: fire input, open hours, bolt, second factor?", default=in_use):
        drop_modes(interview)
        return
    _ask_fire(interview)
    _ask_open_hours(interview)
    question = "Is the lock a bolt, which can lock only once the door is shut?"
    _ask_switch(interview, question, "lock", "bolt", needs="door_contact")
    question = "Require both the iris and the keypad or card reader?"
    if _ask_switch(interview, question, "second_factor", "enabled", needs="keypad"):
        say_what_a_relay_proves()


def drop_modes(interview: Interview) -> None:
    for section, key in _SWITCHES:
        interview.drop(section, key)


def say_what_a_relay_proves() -> None:
    typer.echo("  A relay does not tell whose code it was: any valid one completes anyone's iris.")


def _ask_fire(interview: Interview) -> None:
    if not interview.fitted("fire input", "inputs", "fire_pin", usual=False):
        return
    typer.echo(
        "  Software is no escape route: people need a way out that does not depend on the Pi.\n"
        f"{_NO_ONE_SHOT}\n"
        "  With a contact that opens in a fire, A CUT WIRE UNLOCKS THE DOOR.\n"
        "  With one that closes, A CUT WIRE GOES UNNOTICED, and no fire releases the lock."
    )
    known = interview.known("inputs", "fire_active_level")
    suggestion = known and ("closes" if Level(known) is Level.LOW else "opens")
    answer = choose("  In a fire, its contact to ground", ("closes", "opens"), suggestion)
    level = Level.LOW if answer == "closes" else Level.HIGH
    interview.table("inputs")["fire_active_level"] = level.value
    interview.pin("fire input", "inputs", "fire_pin", _FIRE_PIN)


def _ask_open_hours(interview: Interview) -> None:
    known = interview.known("open_hours", "weekly")
    if not typer.confirm("Stand unlocked during open hours?", default=bool(known)):
        interview.drop("open_hours", "weekly")
        return
    typer.echo(_NO_ONE_SHOT)
    while True:
        try:
            if spans := parse_hours(typer.prompt("  Hours, like Mon-Fri 08:00-18:00", known)):
                break
            typer.echo("  Name days or times.")
        except EdgeIrisError as error:
            typer.echo(f"  {error}")
    waits = interview.known("open_hours", "first_person") is not False
    waits = typer.confirm("  Only once the day's first person has come in?", default=waits)
    interview.table("open_hours").update(weekly=format_hours(spans), first_person=waits)


def _ask_switch(interview: Interview, question: str, section: str, key: str, needs: str) -> bool:
    if not typer.confirm(question, default=bool(interview.known(section, key))):
        interview.drop(section, key)
        return False
    interview.table(section)[key] = True
    interview.require_input(needs)
    return True
