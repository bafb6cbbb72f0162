"""Random office life, in which the site must say what the doors do, and they what the model does.

For a longer search: EDGE_IRIS_MODEL_RUNS=500 pytest tests/site/test_against_model.py
"""

import csv
import io
import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from edge_iris.door.exchange.installed import open_installed, signed_header
from edge_iris.errors import EdgeIrisError
from edge_iris.site.access import closures, groups, own_rules, rule_edits
from edge_iris.site.access.rule_edits import RuleEdit
from edge_iris.site.changes.saving import changing
from edge_iris.site.doors import confirmation, pairing
from edge_iris.site.doors.export import export_to_file
from edge_iris.site.doors.status import DoorState, Doubt, door_status
from edge_iris.site.doors.stick import read_folder
from edge_iris.site.people import editing
from edge_iris.site.roster.export import export_roster
from edge_iris.site.roster.questions import RosterError
from edge_iris.site.site import Site
from edge_iris.site.upkeep import backup, privacy
from edge_iris.site.upkeep.passphrase import change_passphrase
from tests.site.doors.doorside import Doorside
from tests.site.judge import unlocks
from tests.site.model import (
    DAYS,
    DOORS,
    ENDS,
    HOURS,
    MOMENTS,
    Limits,
    Member,
    Model,
    end_of,
    start_of,
)
from tests.site.roster.importing import take
from tests.site.samples import PASSPHRASE, at_the_door, enrol

EYES = {"ada": 1, "bob": 2, "cy": 3}
GROUPS = ("day", "night")
ZONE = "Asia/Kolkata"

a_door, a_group, an_end = map(st.sampled_from, (DOORS, GROUPS, ENDS))
some_groups = st.sets(a_group)
any_one = st.integers(0, 11)  # A place in a list that the run has built, counted from its end.
some_limits = st.builds(
    Limits, st.sampled_from([None, None, DAYS[1]]), an_end, st.sampled_from(list(HOURS))
).filter(lambda limits: start_of(limits.first) < end_of(limits.last))
with_people = precondition(lambda self: self.model.people)


def pick(things, place):
    return list(things)[-1 - place % len(things)]


def typed(end):
    return str(end or "none").removesuffix(":00")


def afresh(limits):
    return RuleEdit(typed(limits.first), typed(limits.last), limits.hours, afresh=True)


def passes(bundle):
    return {
        (person.name, at)
        for person in bundle.owners
        for at in MOMENTS
        if unlocks(person, bundle.terms, at)
    }


class Undo(Exception):
    pass


@dataclass
class Fitted:
    """`unknowable` holds while the site has read nothing that could tell it what the door did."""

    side: Doorside
    key_files: list
    sticks: list = field(default_factory=list)
    sd_cards: int = 1
    unknowable: bool = False
    telling: set = field(default_factory=set)  # The sticks that would end that.

    def passes(self):
        try:
            return passes(open_installed(self.side.config))
        except EdgeIrisError:
            return set()

    def leave_site_behind(self):
        self.unknowable, self.telling = True, set()


class Office(RuleBasedStateMachine):
    def __init__(self, original):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=original.parent))
        self.passphrase = PASSPHRASE
        self.site = Site.open(shutil.copytree(original, self.folder / "site"), PASSPHRASE)
        self.model = Model({"ada": Member(), "bob": Member()}, {name: {} for name in GROUPS})
        keys = {door: pairing.pair(self.site, door, time_zone=ZONE).key for door in DOORS}
        self.doors = {
            door: Fitted(Doorside(self.folder / door, key), [key]) for door, key in keys.items()
        }
        self.rosters, self.backups, self.serials = [], [], set()

    def teardown(self):
        self.site.close()
        shutil.rmtree(self.folder)

    @initialize(rules=st.lists(st.tuples(a_group, a_door, some_limits), max_size=3), of=some_groups)
    def set_up(self, rules, of):
        self.set_everyone("front", True)
        self.set_groups(0, of, by_roster=False)
        for each in rules:
            self.set_group_rule(*each)
        self.update("front")
        self.export_roster()
        self.back_up()

    @contextmanager
    def change(self, may_widen=True):
        """The block changes site and model alike. Gains and losses must be the doors' own."""
        before = {door: self.model.passes(door) for door in DOORS}
        was_locked = set(self.model.locked)
        with changing(self.site) as effect:
            yield
        for door in DOORS:
            after = self.next_bundle_passes(door)
            assert after == self.model.passes(door)
            assert may_widen or after <= before[door]
            if door not in was_locked & self.model.locked:  # Else they tell of the time after.
                assert told(effect.gains, door) == after - before[door]
                assert told(effect.losses, door) == before[door] - after
            fitted = self.doors[door]
            if (before[door] - after) & fitted.passes() and not fitted.unknowable:
                assert door in effect.may_still_admit

    def next_bundle_passes(self, door):
        with suppress(Undo), self.site.transaction():
            found = passes(at_the_door(self.site, door))
            raise Undo
        return found

    @invariant()
    def whoever_is_wrongly_admitted_is_in_the_warning(self):
        for door, fitted in self.doors.items():
            status = door_status(self.site, door)
            if fitted.unknowable or status.doubt in (Doubt.UNKNOWN_BUNDLE, Doubt.RESTORED):
                continue
            does, should = fitted.passes(), self.model.passes(door)
            named = {left.name for left in status.may_still_admit}
            if "an erased person" in named:
                named |= self.model.erased
            assert {name for name, _ in does - should} <= named
            if status.state == DoorState.UP_TO_DATE and does:
                assert does == should

    # Rules

    @with_people
    @rule(who=any_one, door=a_door, limits=some_limits)
    def allow(self, who, door, limits):
        name = pick(self.model.people, who)
        with self.change():
            own_rules.allow(self.site, name, door, afresh(limits).of(None))
            self.model.allow(name, door, limits)

    @with_people
    @rule(who=any_one, door=a_door, group=a_group, limits=some_limits)
    def give_a_member_their_own_rule_and_drop_it(self, who, door, group, limits):
        self.set_groups(who, {group}, by_roster=False)
        if door not in self.model.groups[group]:
            self.set_group_rule(group, door, Limits())
        self.allow(who, door, limits)
        self.take_rule_away(who, door, "clear_rule")

    @with_people
    @rule(who=any_one, door=a_door, last=st.sampled_from(ENDS[3:]))
    def allow_until(self, who, door, last):
        name = pick(self.model.people, who)
        with self.change():
            rule_edits.edit_rule(self.site, name, door, RuleEdit(last=typed(last)))
            self.model.allow_until(name, door, last)

    @with_people
    @rule(who=any_one, door=a_door, how=st.sampled_from(["bar", "lift_bar", "clear_rule", "lift"]))
    def take_rule_away(self, who, door, how):
        name = pick(self.model.people, who)
        steps = {"bar": own_rules.disallow, "lift": own_rules.lift_limits}
        barred = door in self.model.people[name].barred
        with self.change(may_widen=how == "lift" or (how != "bar" and barred)):
            (steps.get(how) or getattr(own_rules, how))(self.site, name, door)
            getattr(self.model, how)(name, door)

    @with_people
    @rule(who=any_one, door=a_door)
    def bar_and_lift_the_bar(self, who, door):
        if door not in self.model.people[pick(self.model.people, who)].barred:
            before = self.next_bundle_passes(door)
            self.take_rule_away(who, door, "bar")
            self.export_roster()
            self.import_an_export(0, who, None)
            self.take_rule_away(who, door, "lift_bar")
            assert self.next_bundle_passes(door) == before

    @with_people
    @rule(who=any_one, last=an_end, by_roster=st.booleans())
    def set_last(self, who, last, by_roster):
        name = pick(self.model.people, who)
        with self.change():
            if by_roster:
                take(self.site, f"Name,Until\n{name},{typed(last) if last else ''}")
            else:
                rule_edits.edit_validity(self.site, name, RuleEdit(last=typed(last)))
            self.model.set_last(name, last)

    @with_people
    @rule(who=any_one, names=some_groups, by_roster=st.booleans())
    def set_groups(self, who, names, by_roster):
        name = pick(self.model.people, who)
        with self.change(may_widen=not names <= self.model.people[name].groups):
            if by_roster:
                take(self.site, f'Name,Groups\n{name},"{",".join(sorted(names))}"')
            else:
                groups.set_groups(self.site, name, names)
            self.model.set_groups(name, names)

    @rule(group=a_group, door=a_door, limits=st.none() | some_limits)
    def set_group_rule(self, group, door, limits):
        with self.change(may_widen=bool(limits)):
            if limits:
                rule_edits.edit_group_rule(self.site, group, door, afresh(limits))
            else:
                groups.disallow_group(self.site, group, door)
            self.model.set_group_rule(group, door, limits)

    @rule(group=a_group)
    def remove_group_and_add_it_again(self, group):
        with self.change(may_widen=False):
            groups.remove_group(self.site, group)
            groups.add_group(self.site, group)
            for name, person in self.model.people.items():
                self.model.set_groups(name, person.groups - {group})
            self.model.groups[group] = {}

    @rule(door=a_door, on=st.booleans())
    def set_everyone(self, door, on):
        with self.change(may_widen=on):
            pairing.set_door(self.site, door, everyone=on)
            (self.model.everyone.add if on else self.model.everyone.discard)(door)

    @rule(named=st.sets(a_door), on=st.sampled_from([True, False, False]))
    def lock_down(self, named, on):
        with self.change(may_widen=not on):
            closures.set_lockdown(self.site, sorted(named), on)
            self.model.lock_down(named, on)

    @rule(day=st.sampled_from(DAYS))
    def add_or_remove_holiday(self, day):
        was = day in self.model.holidays
        with self.change(may_widen=was):
            (closures.remove_days if was else closures.add_holiday)(self.site, day)
            self.model.holidays ^= {day}

    # People

    @precondition(lambda self: "cy" not in {*self.model.people, *self.model.erased})
    @rule()
    def enrol_newcomer(self):
        with self.change():
            enrol(self.site, cy=EYES["cy"])
            self.model.people["cy"] = Member()

    @with_people
    @rule(who=any_one, status=st.sampled_from(["active", "suspended", "revoked"]), hr=st.booleans())
    def set_status(self, who, status, hr):
        name = pick(self.model.people, who)
        person = self.model.people[name]
        if hr or (status, person.status) == ("suspended", "revoked"):
            with self.change(may_widen=False):
                take(self.site, f"Name,Status\n{name},{status}")
                if status != "active" and person.status != "revoked":
                    person.status = status
            return
        with self.change(may_widen=status == "active"):
            steps = {"suspended": editing.suspend, "revoked": editing.revoke}
            steps.get(status, editing.reinstate)(self.site, name)
            person.status = status

    @precondition(lambda self: len(self.model.people) > 1)
    @rule(who=any_one)
    def erase(self, who):
        name = pick(self.model.people, who)
        with self.change(may_widen=False):
            privacy.erase(self.site, [name])
            del self.model.people[name]
            self.model.erased.add(name)

    @rule()
    def export_roster(self):
        self.rosters.append((export_roster(self.site), deepcopy(self.model.people)))

    @rule(which=any_one, who=any_one, names=st.none() | some_groups)
    def import_an_export(self, which, who, names):
        """Of any age, with one person's groups edited or nothing."""
        data, then = pick(self.rosters, which)
        if then.keys() - self.model.people.keys() - self.model.erased:
            return  # It names someone whom a restore has undone, and would add them.
        rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
        name = pick(then, who)
        edited = names not in (None, then[name].groups) and name in self.model.people
        if edited:
            next(row for row in rows if row["Name"] == name)["Groups"] = ",".join(sorted(names))
        writer = csv.DictWriter(text := io.StringIO(), rows[0])
        writer.writeheader()
        writer.writerows(rows)
        both = edited and self.model.people[name].groups not in (names, then[name].groups)
        with self.change(may_widen=edited):
            try:
                take(self.site, text.getvalue())
            except RosterError:
                assert both
            else:
                assert not both
                if edited:
                    self.model.set_groups(name, names)

    # Sticks, SD cards and keys

    @rule(door=a_door, carried=st.booleans())
    def export(self, door, carried):
        stick = self.doors[door].side.stick()
        self.serials.add(export_to_file(self.site, door, stick / "door.bundle").serial)
        self.doors[door].sticks.append(stick)
        if carried:
            self.plug(door, 0)

    @rule(door=a_door, which=st.none() | any_one)
    def plug(self, door, which):
        """An empty stick, or a copy of any earlier one."""
        fitted = self.doors[door]
        stick, before = fitted.side.stick(), signed_header(fitted.side.config)
        if which is not None and fitted.sticks:
            shutil.copytree(pick(fitted.sticks, which), stick, dirs_exist_ok=True)
        fitted.sticks.append(fitted.side.plug(stick))
        if (now := signed_header(fitted.side.config)) != before and now.serial not in self.serials:
            fitted.leave_site_behind()  # It took a bundle from before a restore.
        fitted.telling.add(stick)

    @rule(door=a_door, which=any_one)
    def read(self, door, which):
        fitted = self.doors[door]
        if fitted.sticks and (stick := pick(fitted.sticks, which)).joinpath("edge-iris").exists():
            with suppress(EdgeIrisError):  # All on it is from a replaced key.
                heard = read_folder(self.site, stick).collected.receipts
                fitted.unknowable &= not (heard and stick in fitted.telling)

    @rule(door=a_door, newest_first=st.booleans())
    def read_every_stick(self, door, newest_first):
        for which in sorted(range(len(self.doors[door].sticks)), reverse=not newest_first):
            self.read(door, which)
            self.whoever_is_wrongly_admitted_is_in_the_warning()

    @rule(door=a_door, old_file=st.none() | any_one, which=any_one, newest_first=st.booleans())
    def try_an_old_bundle_on_a_new_sd_card(self, door, old_file, which, newest_first):
        self.export(door, carried=True)
        self.give_key_file(door, old_file, new_sd_card=True)
        self.plug(door, -1 - which)
        self.whoever_is_wrongly_admitted_is_in_the_warning()
        self.read_every_stick(door, newest_first)

    @rule(door=a_door)
    def update(self, door):
        self.export(door, carried=True)
        self.read(door, 0)

    @rule(door=a_door, old_file=st.none() | any_one, new_sd_card=st.booleans())
    def give_key_file(self, door, old_file, new_sd_card):
        fitted = self.doors[door]
        if old_file is None:
            fitted.key_files.append(pairing.pair(self.site, door).key)
        else:
            fitted.leave_site_behind()
        fitted.sd_cards += new_sd_card
        give = fitted.side.new_sd_card if new_sd_card else fitted.side.give
        give(pick(fitted.key_files, old_file or 0))

    @rule(door=a_door)
    def replace_key(self, door):
        self.doors[door].key_files.append(pairing.replace_key(self.site, door))

    @rule(door=a_door)
    def remove_door_and_pair_it_again(self, door):
        with self.change(may_widen=False):
            pairing.remove_door(self.site, door)
            self.doors[door].key_files.append(pairing.pair(self.site, door, time_zone=ZONE).key)
            self.model.pair_anew(door)

    @rule()
    def change_passphrase(self):
        change_passphrase(self.site, self.passphrase, new := self.passphrase + "!")
        self.passphrase = new

    @rule()
    def back_up(self):
        backup.write_backup(self.site, file := io.BytesIO())
        state = self.passphrase, self.model, self.serials
        self.backups.append((file.getvalue(), deepcopy(state)))

    @rule(which=any_one)
    def restore(self, which):
        data, state = pick(self.backups, which)
        self.passphrase, self.model, self.serials = deepcopy(state)
        self.site.close()
        shutil.rmtree(self.site.path)
        self.site = backup.restore(io.BytesIO(data), self.site.path, self.passphrase)
        confirmation.confirm_restore(self.site, confirmation.who_may_enter(self.site).token)
        for fitted in self.doors.values():
            fitted.unknowable = False

    @rule(door=a_door)
    def settle(self, door):
        """Whatever has happened, a key file and one round with a stick end every warning."""
        self.give_key_file(door, None, new_sd_card=False)
        self.update(door)
        status = door_status(self.site, door)
        assert self.doors[door].passes() == self.model.passes(door)
        assert (status.state, status.may_still_admit) == (DoorState.UP_TO_DATE, [])
        assert not status.cautions
        self.read_every_stick(door, newest_first=True)
        if self.doors[door].sd_cards > 1 and door_status(self.site, door).needs_export:
            self.update(door)  # An SD card that was never heard from may be the newer one.
        assert door_status(self.site, door).state == DoorState.UP_TO_DATE


def told(changes, door):
    return {
        (change.name, at)
        for change in changes
        for at in MOMENTS
        if change.door == door and any(not times.denial(at) for times in change.times)
    }


def test_the_site_says_what_the_doors_do(site):
    enrol(site, ada=EYES["ada"], bob=EYES["bob"])
    for name in GROUPS:
        groups.add_group(site, name)
    run_state_machine_as_test(
        partial(Office, site.path),
        settings=settings(
            max_examples=int(os.environ.get("EDGE_IRIS_MODEL_RUNS", 22)),
            stateful_step_count=50,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
