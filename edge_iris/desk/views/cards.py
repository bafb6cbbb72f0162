"""A person's card number."""

from flask import Blueprint
from werkzeug import Response

from edge_iris.desk.http import back, field, site
from edge_iris.protocol.card_number import parse_card
from edge_iris.site.doors.card_numbers import set_card

pages = Blueprint("cards", __name__)


@pages.post("/people/<int:number>/card")
def save(number: int) -> Response:
    person = set_card(site(), number, parse_card(field("card")) if field("card") else None)
    return back(
        f"The card number is {person.card}." if person.card else "They have no card number."
    )
