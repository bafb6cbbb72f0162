"""Format 1 took names that differ in invisible characters for different ones."""

from itertools import count
from typing import TYPE_CHECKING

from edge_iris.protocol.names import name_key

if TYPE_CHECKING:
    from edge_iris.site.store.migrations.steps import OldSite


def key_names_again(old: "OldSite") -> None:
    """Groups that now have one name stay apart: all but one get a number after theirs.

    People need no change, since namesakes are told apart by their ids.
    """
    settings = old.settings()
    groups, renamed = {}, {}
    names = {name_key(group["name"]) for group in settings["groups"].values()}
    for _, group in sorted(settings["groups"].items()):
        if name_key(name := group["name"]) in groups:
            numbered = (f"{name} ({n})" for n in count(2))
            renamed[name] = group["name"] = next(n for n in numbered if name_key(n) not in names)
            names.add(name_key(group["name"]))
        groups[name_key(group["name"])] = group
    doors = settings["doors"]
    for key in list(doors):
        if name_key(key) not in doors:
            doors[name_key(key)] = doors.pop(key)
    old.save_settings(settings | {"groups": groups})
    for person in old.people() if renamed else ():
        theirs = [renamed.get(name, name) for name in person.get("groups", ())]
        old.save_person(person | {"groups": sorted(theirs, key=name_key)})
