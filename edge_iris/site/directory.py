"""Finding people by what they are called, and calling them so that namesakes are told apart."""

import re
from collections.abc import Iterable

from edge_iris.protocol.card_number import Card
from edge_iris.protocol.names import name_key, staff_key
from edge_iris.site.records import PersonRecord

BY_ID = re.compile(r"id:(\d{1,18})")
_LABEL = re.compile(r"(.+) \(([^()]+)\)")


class Directory:
    """A person is an id. A staff number is one person's; a name may be several people's."""

    def __init__(self, people: Iterable[tuple[PersonRecord, str]]) -> None:
        """Each person comes with the `name_key` of their name."""
        self.by_id: dict[int, PersonRecord] = {}
        self.by_card: dict[Card, PersonRecord] = {}
        self._by_name: dict[str, list[int]] = {}
        self._by_staff_number: dict[str, int] = {}
        for person, key in people:
            self._enter(person, key)

    def save(self, person: PersonRecord) -> None:
        if before := self.by_id.get(person.id):
            self._forget_names(before)
        self._enter(person, name_key(person.name))

    def drop(self, number: int) -> None:
        self._forget_names(self.by_id.pop(number))

    def named(self, name: str) -> list[PersonRecord]:
        return [self.by_id[number] for number in sorted(self._by_name.get(name_key(name), ()))]

    def numbered(self, staff_number: str) -> PersonRecord | None:
        return self.by_id.get(self._by_staff_number.get(staff_key(staff_number), 0))

    def meant_by(self, text: str) -> list[PersonRecord]:
        """All whom `text` could mean, as a name, a staff number, "id:12" or a `label`."""
        found = self.named(text)
        if (marked := self._marked(text)) and marked not in found:
            found.append(marked)
        if not found and (label := _LABEL.fullmatch(text.strip())):
            marked = self._marked(label[2])
            return [marked] if marked and marked in self.named(label[1]) else []
        return found

    def label(self, person: PersonRecord) -> str:
        """The name alone, unless it could mean someone else too."""
        if all(other.id == person.id for other in self.meant_by(person.name)):
            return person.name
        return f"{person.name} ({person.staff_number or f'id:{person.id}'})"

    def _marked(self, text: str) -> PersonRecord | None:
        number = BY_ID.fullmatch(name_key(text))
        return self.by_id.get(int(number[1])) if number else self.numbered(text)

    def _enter(self, person: PersonRecord, key: str) -> None:
        self.by_id[person.id] = person
        if person.card:
            self.by_card[person.card] = person
        self._by_name.setdefault(key, []).append(person.id)
        if person.staff_number:
            self._by_staff_number[staff_key(person.staff_number)] = person.id

    def _forget_names(self, person: PersonRecord) -> None:
        self._by_name[name_key(person.name)].remove(person.id)
        if person.card:
            del self.by_card[person.card]
        if person.staff_number:
            del self._by_staff_number[staff_key(person.staff_number)]
