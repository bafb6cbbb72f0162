"""A site: a folder with one encrypted database, and the records in it.

The operations on a site are functions in the modules beside this one. Each is one transaction,
and reads what it changes inside that transaction, so programs that share a site lose nothing.
"""

import difflib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Self, TypeVar, cast

from msgspec import DecodeError, msgpack
from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError, Remedy, Step
from edge_iris.protocol.atomic import sync_folder
from edge_iris.protocol.card_number import Card
from edge_iris.protocol.keys import DoorKey, SiteKeys, new_secret
from edge_iris.protocol.names import name_key, spelling_key
from edge_iris.site.actor import actor
from edge_iris.site.directory import Directory
from edge_iris.site.records import DoorRecord, GroupRecord, PersonRecord, Settings
from edge_iris.site.store import history as history_rows
from edge_iris.site.store import people as people_rows
from edge_iris.site.store import values
from edge_iris.site.store.database import Database
from edge_iris.site.store.migrations.steps import migrate
from edge_iris.site.store.rekey import open_vault, rekey
from edge_iris.site.store.schema import SCHEMA, SITE_VERSION
from edge_iris.site.store.vault import Cipher, DamagedError, WrappedKey

DATABASE_NAME = "site.db"
_KEYS_REPLACED = "erasures that kept the name"
_UNLOCKED_TRIES = 4

Who = int | str  # A person's id, or their name, staff number or label.
Progress = Callable[[int, int], None]  # Called with the steps done and the total.
T = TypeVar("T")


class NotFoundError(EdgeIrisError):
    """No such person, group, door or image."""


class AmbiguousNameError(EdgeIrisError):
    """What was given could mean several people."""


class OvertakenError(EdgeIrisError):
    """Another program has changed what the work in `Site.with_retry` had read."""


@dataclass(slots=True)
class _Loaded:
    """The decrypted records, and what has been worked out from them since the last change."""

    settings: Settings
    people: Directory
    derived: dict[object, object] = field(default_factory=dict)
    of_people: dict[object, dict[int, object]] = field(default_factory=dict)


class Site:
    def __init__(self, database: Database, lock: WrappedKey, master: bytes) -> None:
        self.database = database
        self.path = database.path.parent
        self._opened: dict[tuple[int, bytes], tuple[PersonRecord, str]] = {}
        self.vault = open_vault(database, master)
        self._opened_by = lock
        database.guard = self._require_same_keys

    @classmethod
    def create(cls, path: Path, passphrase: str, *, kdf_cost: int | None = None) -> Self:
        """`kdf_cost` is for tests, which cannot wait for the real one."""
        require_room_for_site(path)
        master = new_secret()
        lock = WrappedKey.around(master, passphrase, kdf_cost)
        with new_site_database(path) as database:
            database.create_tables(SCHEMA, SITE_VERSION)
            site = cls(database, lock, master)
            values.put(database, "lock", msgpack.encode(lock))
            values.put(
                database, "settings", site.encrypt(Settings(SiteKeys.generate()), "settings")
            )
            site.note("created the site")
        return cls(Database(path / DATABASE_NAME), lock, master)

    @classmethod
    def open(cls, path: Path, passphrase: str) -> Self:
        require_site(path)
        database = Database(path / DATABASE_NAME)
        try:
            database.check_format()
            lock = _read_lock(database)
            site = cls(database, lock, lock.open(passphrase))
            migrate(database, site.vault)
            return site
        except BaseException:
            database.close()
            raise

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def transaction(self) -> AbstractContextManager[None]:
        """All of the block's changes are made, or none. Blocks may nest."""
        return self.database.writing()

    def reading(self) -> AbstractContextManager[None]:
        return self.database.reading()

    def with_retry(self, work: Callable[[], T]) -> T:
        """Run long work without locking the site, so that other programs need not wait for it.

        If the work raises OvertakenError, it runs again. The last try is one transaction, which
        keeps everyone else waiting, but cannot be overtaken.
        """
        for _ in range(_UNLOCKED_TRIES):
            with suppress(OvertakenError):
                return work()
        with self.transaction():
            return work()

    @property
    def lock(self) -> WrappedKey:
        return _read_lock(self.database)

    @property
    def passphrase_changed_elsewhere(self) -> bool:
        with self.database.held():  # Another thread may be changing it for this program.
            return self.lock != self._opened_by

    @contextmanager
    def new_master_key(self, old: str, new: str, progress: Progress | None) -> Iterator[None]:
        """Run the block and then encrypt everything under the passphrase `new`, as one change."""
        vault, before, master = self.vault, self._opened_by, new_secret()
        before.open(old)
        lock = WrappedKey.around(master, new, before.cost)
        try:
            with self.transaction():
                yield
                values.put(self.database, "lock", msgpack.encode(lock))
                self.vault, self._opened_by = rekey(self.database, vault, master, progress), lock
        except BaseException:
            self.vault, self._opened_by = vault, before
            raise

    @property
    def settings(self) -> Settings:
        return self._loaded().settings

    def save_settings(self, settings: Settings) -> None:
        loaded = self._loaded()
        values.put(self.database, "settings", self.encrypt(settings, "settings"))
        loaded.settings = settings
        loaded.derived.clear()

    def value(self, name: str, kind: type[T]) -> T | None:
        stored = values.get(self.database, name)
        return self.decrypt(stored, name, kind) if stored else None

    def save_value(self, name: str, record: object) -> None:
        values.put(self.database, name, self.encrypt(record, name))
        self._loaded().derived.clear()

    def doors(self) -> list[DoorRecord]:
        return [door for _, door in sorted(self.settings.doors.items())]

    def door(self, name: str) -> DoorRecord:
        door = self.settings.doors.get(name_key(name))
        if door is None:
            raise _unknown("door", name, (door.name for door in self.doors()), Step.PAIR_DOOR)
        return door

    def save_door(self, door: DoorRecord) -> None:
        doors = self.settings.doors | {name_key(door.name): door}
        self.save_settings(replace(self.settings, doors=doors))

    def save_traffic(self, door: DoorRecord) -> None:
        """Save a door after an export or a receipt. These change no rule, so caches are kept."""
        derived = dict(self._loaded().derived)
        self.save_door(door)
        self._loaded().derived = derived

    def door_key(self, name: str) -> DoorKey:
        door = self.door(name)
        return self.settings.keys.door_key(door.name, door.secret)

    def groups(self) -> list[GroupRecord]:
        return [group for _, group in sorted(self.settings.groups.items())]

    def group(self, name: str) -> GroupRecord:
        group = self.settings.groups.get(name_key(name))
        if group is None:
            names = (group.name for group in self.groups())
            raise _unknown("group", name, names, Step.ADD_GROUP)
        return group

    def save_group(self, group: GroupRecord) -> None:
        groups = self.settings.groups | {name_key(group.name): group}
        self.save_settings(replace(self.settings, groups=groups))

    def people(self) -> list[PersonRecord]:
        """Everybody, in the order in which they were added."""
        with self.reading():
            return list(self._loaded().people.by_id.values())

    def people_by_id(self) -> Mapping[int, PersonRecord]:
        """Only for use inside `reading` or a transaction."""
        return self._loaded().people.by_id

    def named(self, name: str) -> list[PersonRecord]:
        """Everybody who has this name today."""
        with self.reading():
            return self._loaded().people.named(name)

    def numbered(self, staff_number: str) -> PersonRecord | None:
        with self.reading():
            return self._loaded().people.numbered(staff_number)

    def card_holder(self, card: Card) -> PersonRecord | None:
        with self.reading():
            return self._loaded().people.by_card.get(card)

    def meant_by(self, text: str) -> list[PersonRecord]:
        """All whom `text` could mean, as a name, a staff number, "id:12" or a `label`."""
        with self.reading():
            return self._loaded().people.meant_by(text)

    def label(self, person: PersonRecord) -> str:
        """How to show a person: "Ann Lee", or "Ann Lee (4711)" beside a namesake.

        `person` and `find_person` take a label back.
        """
        with self.reading():
            return self._loaded().people.label(person)

    def find_person(self, who: Who) -> PersonRecord | None:
        with self.reading():
            people = self._loaded().people
            if isinstance(who, int):
                return people.by_id.get(who)
            found = people.meant_by(who)
            if len(found) > 1:
                labels = " or ".join(f'"{people.label(person)}"' for person in found)
                raise AmbiguousNameError(f'"{who}" could be {labels}. Give one of those.')
            return found[0] if found else None

    def person(self, who: Who) -> PersonRecord:
        person = self.find_person(who)
        if person is None:
            names = (person.name for person in self.people())
            raise _unknown("person", str(who), names, Step.ENROL)
        return person

    def new_person(self, name: str, staff_number: str | None = None) -> PersonRecord:
        number, today = people_rows.add(self.database), date.today()
        self._give_key(number)
        return self.save_person(PersonRecord(number, name, today, today, staff_number))

    def save_person(self, person: PersonRecord, change: str | None = None) -> PersonRecord:
        """If `change` is given, it goes into the history and `changed_on` becomes today."""
        loaded = self._loaded()
        if change:
            person = replace(person, changed_on=date.today())
            self.note(change, person.id)
        record = self.encrypt(person, f"person {person.id}")
        people_rows.set_record(self.database, person.id, record)
        loaded.people.save(person)
        for results in loaded.of_people.values():
            results.pop(person.id, None)
        loaded.derived.clear()
        return person

    def drop_people(self, people: Iterable[PersonRecord]) -> None:
        """Destroy people's records and, with them, the keys to their images and templates."""
        loaded = self._loaded()
        self._opened = {}
        numbers = {person.id for person in people}
        people_rows.delete(self.database, numbers)
        for number in numbers:
            loaded.people.drop(number)
        loaded.of_people.clear()
        loaded.derived.clear()

    def replace_keys_of(self, people: Iterable[PersonRecord]) -> None:
        """Destroy the keys to people's deleted images and templates, and keep their records."""
        for person in people:
            self._give_key(person.id)
        people_rows.delete(self.database, ())  # Rewriting the table leaves no copy of an old key.
        self.save_value(_KEYS_REPLACED, (self.value(_KEYS_REPLACED, int) or 0) + 1)

    @property
    def erasures(self) -> int:
        """Rises whenever any program erases someone, or only their eyes."""
        deleted = self.derived("people deleted", lambda: people_rows.count_deleted(self.database))
        return deleted + (self.value(_KEYS_REPLACED, int) or 0)

    def cipher_of(self, person: int) -> Cipher:
        """Each person's images and templates are encrypted under a key of their own."""
        return self.ciphers_of([person])[person]

    def ciphers_of(self, people: Sequence[int]) -> dict[int, Cipher]:
        keys, decrypt = people_rows.keys(self.database, people), self.vault.records.decrypt
        return {
            person: Cipher(decrypt(keys.get(person, b""), f"key {person}")) for person in people
        }

    def name_tag(self, name: str) -> bytes:
        return self.vault.tag("name", spelling_key(name).encode(errors="surrogatepass"))

    def note(self, change: str, person: int | None = None) -> None:
        """Add a line to the history. Erasing `person` deletes the lines about them."""
        by = actor()
        line = history_rows.HistoryLine(time.time(), change, by.name, by.signed_in)
        history_rows.add(self.database, self.vault, person, line)

    def derived(self, key: object, work_out: Callable[[], T]) -> T:
        """The result of `work_out()`, cached until a record changes. `save_traffic` keeps it."""
        with self.reading():
            derived = self._loaded().derived
            if key not in derived:
                derived[key] = work_out()
            return cast(T, derived[key])

    def of_each_person(self, work_out: Callable[[PersonRecord], T]) -> list[T]:
        """`work_out` of everybody, in order. A result is cached until that one record changes."""
        with self.reading():
            loaded = self._loaded()
            people, results = loaded.people.by_id, loaded.of_people.setdefault(work_out, {})
            for number in people.keys() - results.keys():
                results[number] = work_out(people[number])
            return cast(list[T], [results[number] for number in people])

    def encrypt(self, record: object, place: str) -> bytes:
        return self.vault.records.encrypt(msgpack.encode(record), place)

    def decrypt(self, data: bytes, place: str, kind: type[T]) -> T:
        return msgpack.decode(self.vault.records.decrypt(data, place), type=kind)

    def _give_key(self, person: int) -> None:
        key = self.vault.records.encrypt(new_secret(), f"key {person}")
        people_rows.set_key(self.database, person, key)

    def _require_same_keys(self) -> None:
        # Anything written under the old keys could never be read again.
        if self.passphrase_changed_elsewhere:
            raise EdgeIrisError("The site's passphrase has just been changed. Open it again.")

    def _loaded(self) -> _Loaded:
        return self.database.cached("records", self._load)

    def _load(self) -> _Loaded:
        stored = values.get(self.database, "settings")
        rows = people_rows.records(self.database)
        # Another program changes a few people at most, so the rest need no decrypting again.
        self._opened = {row: self._opened.get(row) or self._open_person(*row) for row in rows}
        return _Loaded(self.decrypt(stored, "settings", Settings), Directory(self._opened.values()))

    def _open_person(self, number: int, record: bytes) -> tuple[PersonRecord, str]:
        person = self.decrypt(record, f"person {number}", PersonRecord)
        return person, name_key(person.name)


def require_site(path: Path) -> None:
    if not (path / DATABASE_NAME).is_file():
        raise EdgeIrisError(f"There is no site at {path}.", Remedy(Step.CREATE_SITE))


def require_room_for_site(path: Path) -> None:
    if (path / DATABASE_NAME).exists():
        raise EdgeIrisError(f"A site already exists at {path}. Choose a new folder.")
    if path.exists() and not path.is_dir():
        raise EdgeIrisError(f"{path} is a file. A site needs a new or empty folder.")
    if path.exists() and any(not entry.name.startswith(".") for entry in path.iterdir()):
        raise EdgeIrisError(f"{path} already holds files. A site needs a new or empty folder.")


@contextmanager
def new_site_database(path: Path) -> Iterator[Database]:
    """An empty database to fill. It becomes the site at `path` only if the block succeeds."""
    require_room_for_site(path)
    existed = path.exists()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left_by_a_kill in path.glob(".*.partial*"):  # It holds data that no erasure would reach.
        left_by_a_kill.unlink()
    partial = path / f".{new_secret().hex()[:16]}.partial"
    try:
        database = Database.create(partial)
        try:
            with database.writing():
                yield database
        finally:
            database.close()
        require_room_for_site(path)
        partial.rename(path / DATABASE_NAME)
    except BaseException:
        with suppress(OSError):
            partial.unlink(missing_ok=True)
            if not existed:
                path.rmdir()
        raise
    sync_folder(path)


def _read_lock(database: Database) -> WrappedKey:
    try:
        return msgpack.decode(values.get(database, "lock"), type=WrappedKey)
    except (DecodeError, TypeError) as error:
        raise DamagedError(f"{database.path} is damaged. Restore it from a backup.") from error


def _unknown(kind: str, name: str, known: Iterable[str], to_add: Step) -> NotFoundError:
    cause = f'The site has no {kind} called "{name}".'
    if close := difflib.get_close_matches(name[:200], list(known), n=1):
        return NotFoundError(f'{cause} Did you mean "{close[0]}"?')
    return NotFoundError(cause, Remedy(to_add))
