"""What people, groups and doors may be called."""

import re
import unicodedata

from edge_iris.errors import EdgeIrisError

MAX_NAME_LENGTH = 200
MAX_DOOR_NAME_LENGTH = 40
MAX_STAFF_NUMBER_LENGTH = 64

# Control characters, halves of surrogate pairs (a file name that is not UTF-8), and the marks
# that reverse the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
# Unicode's "default ignorable" characters, which are drawn as nothing.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Those of them that shape the letter before, in Arabic, Indic and East Asian scripts.
_SHAPING = re.compile(
    "(?<=[\u0600-\u1cff\u2600-\ud7ff\uf900-\U0003ffff])"
    "[\u180b-\u180f\u200c\u200d\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_LOOK_ALIKES = str.maketrans("\u2010\u2011\u2800", "-- ")  # Two hyphens, and Braille's blank.
# Cyrillic and Greek letters that are drawn as Latin ones. Among Latin letters they are slips.
_AS_LATIN = str.maketrans(
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425\u0406\u0408\u0405"
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0458\u0455"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7\u03bf",
    "ABEKMHOPCTXIJSaeopcyxijsABEZHIKMNOPTYXo",
)
_WORD = re.compile(r"[^\W\d_]+")
_APOSTROPHES = re.compile("[\u2018\u2019\u02bc]")  # What word processors make of O'Brien.
_RESERVED_BY_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_AS_QUANTITY = re.compile(r"(?P<whole>[1-9]\d{0,2}(?:[ ,.']\d{3})+|\d+)(?:[.,]00?)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")


def printable(text: str) -> str:
    """`text` with every character that could steer a terminal or a log written as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def clean_name(text: str) -> str:
    """A person's or group's name: accents composed, spaces evened out, nothing in it unseen."""
    seen = _INVISIBLE.sub(_kept_in_a_name, text).replace("\u2800", " ")
    name = unicodedata.normalize("NFC", " ".join(seen.split()))
    if not name_key(name):
        raise EdgeIrisError("A name cannot be empty.")
    if len(name) > MAX_NAME_LENGTH:
        raise EdgeIrisError(
            f'The name "{printable(name[:40])}..." is longer than {MAX_NAME_LENGTH} characters.'
        )
    if _UNPRINTABLE.search(name):
        raise EdgeIrisError(f'The name "{printable(name)}" holds a character that is not text.')
    return name


def clean_door_name(text: str) -> str:
    """A door's name, which also names its files on every kind of disk."""
    name = clean_name(text)
    plain = all(c in " -_" or unicodedata.category(c)[0] in "LMN" for c in name)
    if not plain or len(name) > MAX_DOOR_NAME_LENGTH or name.startswith("-"):
        raise EdgeIrisError(
            f'"{name}" cannot name a door. Use up to {MAX_DOOR_NAME_LENGTH} letters, digits, '
            'spaces, "-" and "_", and do not begin with "-".'
        )
    if _RESERVED_BY_WINDOWS.fullmatch(name):
        raise EdgeIrisError(f'"{name}" cannot name a door: Windows keeps that name for a device.')
    return name


def clean_staff_number(text: str) -> str:
    """Whatever an organisation tells its people apart by: digits, letters or both."""
    number = clean_name(text) if name_key(text) else ""
    if not 0 < len(number) <= MAX_STAFF_NUMBER_LENGTH or re.search(r"(?i)[()]|^id:", number):
        raise EdgeIrisError(
            f'"{number}" cannot be a staff number. Use 1 to {MAX_STAFF_NUMBER_LENGTH} characters '
            'without round brackets, and do not begin with "id:".'
        )
    if _ROUNDED.fullmatch(number):
        raise EdgeIrisError(
            f'A spreadsheet has rounded the staff number "{number}". Format its column as text.'
        )
    return number


def staff_key(text: str) -> str:
    """Equal for two spellings of one staff number. Spreadsheets format it as a quantity."""
    key = name_key(unicodedata.normalize("NFKC", text))
    if quantity := _AS_QUANTITY.fullmatch(key):
        key = re.sub(r"\D", "", quantity["whole"])
    return (key.lstrip("0") or "0") if key.isdigit() else key


def name_key(text: str) -> str:
    """Equal for two spellings of one name. It is `spelling_key` without invisible characters."""
    if not text.isascii():
        text = _WORD.sub(_in_one_script, _INVISIBLE.sub("", text).translate(_LOOK_ALIKES))
    return spelling_key(text)


def spelling_key(text: str) -> str:
    """Ignores case, spacing, apostrophes and accent encoding. Sites hash it: never change it."""
    return unicodedata.normalize("NFC", _APOSTROPHES.sub("'", " ".join(text.split())).casefold())


def _in_one_script(word: re.Match[str]) -> str:
    return word[0].translate(_AS_LATIN) if re.search("[A-Za-z]", word[0]) else word[0]


def _kept_in_a_name(found: re.Match[str]) -> str:
    # A mark that reverses text stays for `clean_name` to refuse.
    needed = _SHAPING.match(found.string, found.start()) or _UNPRINTABLE.match(found[0])
    return found[0] if needed else ""
