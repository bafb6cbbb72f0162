"""Card numbers, by which a door that is a panel's reader tells the panel who has come."""

from msgspec.structs import replace

from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.card_number import Card
from edge_iris.site.access.who_may_pass import access_list_of
from edge_iris.site.doors.modes import modes_of
from edge_iris.site.records import PersonRecord
from edge_iris.site.site import Site, Who
from edge_iris.text.lists import listed


def set_card(site: Site, who: Who, card: Card | None) -> PersonRecord:
    """None takes the number away."""
    with site.transaction():
        person = site.person(who)
        if card == person.card:
            return person
        if card and (other := site.card_holder(card)):
            raise EdgeIrisError(
                f"{site.label(other)} already has the card number {card}. Take it from them first."
            )
        change = f"card number set to {card}" if card else "card number removed"
        return site.save_person(replace(person, card=card), change)


def missing_cards(site: Site, door: str) -> str | None:
    """Names those whom the door would admit but for a card number, if it may be a reader."""
    with site.reading():
        record, holders = site.door(door), access_list_of(site, door).people
        reader = modes.reader if (modes := modes_of(record)) else None
        if not (any(person.card for person in site.people()) if reader is None else reader):
            return None
        names = sorted(site.label(site.person(n)) for n, held in holders.items() if not held.card)
    if not names:
        return None
    opening = f'"{record.name}" is a panel\'s reader, and'
    if not reader:
        opening = f'If "{record.name}" is a panel\'s reader, it'
    return f"{opening} denies those who have no card number: {listed(names)}."
