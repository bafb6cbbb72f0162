"""Steps that the roster's tests share."""

from edge_iris.site.roster.changes import import_roster, preview_roster
from edge_iris.site.roster.entries import read_roster
from edge_iris.site.roster.questions import Answers


def roster(text):
    return read_roster(text if isinstance(text, bytes) else text.encode(), Answers())


def take(site, text):
    return import_roster(site, roster(text), preview_roster(site, roster(text)).token)
