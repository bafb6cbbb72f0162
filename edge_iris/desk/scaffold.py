"""What the desk and the page for trying a camera both stand on: guards, templates and failures."""

import mimetypes
import os

from flask import Flask
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from edge_iris.desk import guards, wording
from edge_iris.errors import EdgeIrisError
from edge_iris.protocol.hours import format_hours
from edge_iris.protocol.names import printable
from edge_iris.site.site import NotFoundError
from edge_iris.text.dates import spell
from edge_iris.text.lists import counted, listed

FAILURES = (EdgeIrisError, OSError, HTTPException)

_TOO_LARGE = f"That is more than this page takes: {guards.UPLOAD_LIMIT}. Send it in parts."
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def guarded_app(*, team: bool = False) -> Flask:
    # Windows' registry may call a script plain text, which a browser then refuses to run.
    for suffix, mime_type in _STATIC_TYPES.items():
        mimetypes.add_type(mime_type, suffix)
    app = Flask(__name__)
    guards.guard(app, team=team)
    app.jinja_env.undefined = StrictUndefined
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        clock=wording.clock,
        counted=counted,
        day=spell,
        hours=format_hours,
        listed=listed,
        moment=wording.moment,
        number="{:,}".format,
        printable=printable,
        sentence=wording.sentence,
        when=wording.when,
    )
    app.jinja_env.globals.update(guards=guards, may=lambda *_: True, too_large=_TOO_LARGE)
    return app


def in_words(error: Exception) -> tuple[str, int]:
    """What to say of one of the `FAILURES`, and the status to say it with."""
    match error:
        case RequestEntityTooLarge():
            return _TOO_LARGE, 413
        case HTTPException(code=500):
            return "Edge Iris failed. Its terminal or its service's journal has the details.", 500
        case HTTPException(code=403):
            return "Your role may not do this. Ask an admin.", 403
        case HTTPException(code=429):
            return "Too many attempts to sign in are waiting. Try again in a minute.", 429
        case HTTPException(code=404):
            return "There is no such page.", 404
        case HTTPException():
            return f"That request cannot be used: {error.name}.", error.code or 400
        case OSError():
            where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            return f"{where}{error.strerror or error}.", 400
        case _:
            return str(error), 404 if isinstance(error, NotFoundError) else 400
