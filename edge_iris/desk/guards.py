"""Keeps other web sites away from the desk, and eye images out of caches and temporary files."""

import io
from typing import IO

from flask import Flask, Request, Response, abort, request

from edge_iris.desk.loopback import LOOPBACK

MAX_UPLOAD_MB = 500
MAX_UPLOAD_BYTES = MAX_UPLOAD_MB * 10**6
MAX_UPLOAD_FILES = 5_000
UPLOAD_LIMIT = f"{MAX_UPLOAD_MB} MB and {MAX_UPLOAD_FILES:,} files at a time"
# Room for the headers of each part, and for a form's other fields.
MAX_REQUEST_BYTES = MAX_UPLOAD_BYTES + MAX_UPLOAD_FILES * 1_000
MAX_STRANGER_BYTES = 16_000  # On a served site, this is all that a sign-in needs.
_MAX_FORM_FIELDS = 100

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Not no-referrer, under which a browser posts the desk's own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _InMemoryRequest(Request):
    def _get_file_stream(self, *args: object, **kwargs: object) -> IO[bytes]:
        # Werkzeug would move each upload over 500 kB to a temporary file.
        return io.BytesIO()


def guard(app: Flask, *, team: bool) -> None:
    app.request_class = _InMemoryRequest
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.config["MAX_FORM_PARTS"] = MAX_UPLOAD_FILES + _MAX_FORM_FIELDS
    if not team:  # A served site goes by many names, and its certificate vouches for them.
        app.before_request(_refuse_other_hosts)
    app.before_request(lambda: _refuse_other_pages(team))
    app.after_request(_add_headers)


def _refuse_other_hosts() -> None:
    port = request.environ["SERVER_PORT"]
    suffix = "" if port == "80" else f":{port}"
    host = request.headers.get("Host", "").lower()
    # A web site can point its own name at this computer, and would then be its own origin.
    if host not in (LOOPBACK + suffix, "localhost" + suffix):
        _refuse(f"Edge Iris answers only at http://{LOOPBACK}{suffix}/.")


def _refuse_other_pages(team: bool) -> None:
    if team and (request.method, request.path) == ("GET", "/"):
        return  # An intranet or an email may link here. No other page can read the answer.
    own_origin = f"{request.scheme}://{request.headers.get('Host', '').lower()}"
    sender = request.headers.get("Sec-Fetch-Site", "none")
    if request.headers.get("Origin", own_origin) != own_origin or sender not in (
        "none",
        "same-origin",
    ):
        _refuse(f"Edge Iris takes no requests from other pages. Type its address: {own_origin}/")


def _refuse(reason: str) -> None:
    abort(Response(reason, 403, mimetype="text/plain"))


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
