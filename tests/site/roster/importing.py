"""Steps that the roster's tests share."""

from edge_iris.site.roster.changes import import_roster, preview_roster
from edge_iris.site.roster.entries import read_roster
from edge_iris.site.roster.questions import Answers


def roster(text, remembered=(), **answers):
    data = text if isinstance(text, bytes) else text.encode()
    return read_roster(data, Answers(**answers), remembered)


def take(site, text, **answers):
    read = roster(text, site.settings.roster_meanings, **answers)
    return import_roster(site, read, preview_roster(site, read).token)
