"""The values of ABC's fields: keys, metres, note lengths and text."""

import html
import re
import unicodedata

from ..keys import Key
from ..melody import Metre
from .score import Unreadable, signature

ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_KEY = re.compile(
    r"([A-G][#b♯♭]?|[a-g][#b]?(?=m|dor|phr|lyd|aeo|loc|ion|\s|$))\s*"
    r"((?i:(?:maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*|m(?![a-z])))?(?![A-Za-z])"
)
_CLEF = re.compile(r"(?i)\w+=|treble|bass|alto|tenor|baritone|perc|none|[=^_]|$")
_ACCENTS = dict(
    zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=True)
)
_LETTERS = {"ss": "ß", "ae": "æ", "AE": "Æ", "oe": "œ", "/o": "ø", "/O": "Ø", "aa": "å", "AA": "Å"}


def read_key(text: str, place: str) -> tuple[Key | None, dict[str, int]] | None:
    """The key, and how each letter is altered; or None if the field only sets a clef."""
    if text[:2] in ("HP", "Hp"):  # the Highland pipes
        return Key(2, "mixolydian"), signature(2)
    if match := _KEY.match(text):
        key = Key.parse(f"{match[1].capitalize()} {match[2] or 'major'}")
        rest = text[match.end() :]
        altered = signature(0 if "exp" in rest else key.sharps)
    elif not _CLEF.match(text):
        raise Unreadable(f"K:{text:.30} is not a key. Write it like K:G, K:F#m or K:Ddor.", place)
    elif text[:4].lower() in ("", "none") or text[0] in "=^_":
        key, rest, altered = None, text, signature(0)
    else:
        return None
    for sign, letter in re.findall(
        r"(\^\^?|__?|=)([A-Ga-g])", re.sub(r"\b\w\w+=\S*", "", rest[:200])
    ):
        altered[letter.upper()] = ACCIDENTALS[sign]
    return key, altered


def read_metre(text: str) -> Metre | None:
    """The metre, or None for free metre and anything else."""
    text = text[:40].replace(" ", "").upper()
    if match := re.match(r"\(?(\d{1,3}(?:\+\d{1,3})*)\)?/(\d{1,3})(?!\d)", text):
        beats, unit = sum(map(int, match[1].split("+"))), int(match[2])
        return (beats, unit) if beats and unit else None
    return {"C": (4, 4), "C|": (2, 2)}.get(text)


def read_unit(text: str, place: str) -> float:
    """The unit note length in crotchets."""
    if match := re.fullmatch(r"([1-9]\d{0,2})(?: */ *([1-9]\d{0,2}))?", text):
        return 4 * int(match[1]) / int(match[2] or 1)
    raise Unreadable(f"L:{text:.30} is not a note length. Write it like L:1/8.", place)


def read_order(text: str) -> list[str]:
    """The sections that a header's P: field lists, or none if it is only a remark.

    >>> "".join(read_order("A2.(BC)2"))
    'AABCBC'
    """
    text, count = re.sub(r"[\s.]", "", text), 1
    while count and len(text) < 1000:
        text, count = re.subn(
            r"([A-Z])(\d\d?)|\(([A-Z]+)\)(\d\d?)?",
            lambda match: (match[1] or match[3]) * int(match[2] or match[4] or 1),
            text,
        )
    return list(text) if re.fullmatch("[A-Z]{2,999}", text) else []


def read_text(text: str) -> str:
    r"""Text with ABC's escapes, such as \"u and &amp;, replaced."""

    def letter(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 5:
            return html.unescape(f"&#x{code[1:]};")
        if code[0] in _ACCENTS and len(code) == 2:
            return unicodedata.normalize("NFC", code[1] + _ACCENTS[code[0]])
        return _LETTERS.get(code, match[0] if len(code) == 2 else code)

    text = re.sub(r"&#?\w{1,8};", lambda match: html.unescape(match[0]), text)
    return re.sub(r"\\(u[0-9a-fA-F]{4}|[%&\\]|.[A-Za-z])", letter, text)
