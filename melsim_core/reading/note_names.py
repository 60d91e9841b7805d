"""Pitches as people type them, and melodies typed as a bare list of them."""

import functools
import re

from .score import MAX_EVENTS, Note, Part, Piece, Unreadable, spelt, too_long
from .tables import parse_number

RESTS = {"r", "rest", "z"}
_NAME = re.compile(r"([A-Ga-g])([#♯]{0,3}|[b♭]{1,3}|-{1,2}(?=[02-9]|$)|[♮n]) ?(-1|\d)?")


@functools.lru_cache(maxsize=1024)
def read_pitch(text: str) -> tuple[int, int | None] | None:
    """The MIDI pitch and spelling of "66", "F#4" or "F#" (in octave 4); None if it is neither."""
    if match := _NAME.fullmatch(text):
        letter, signs, octave = match.groups()
        sharps = len(signs) * (1 if signs[:1] in "#♯" else 0 if signs in "♮n" else -1)
        return spelt(letter.upper(), sharps, int(octave or 4))
    number = parse_number(text)
    return (int(number), None) if number is not None and number in range(128) else None


def read_list(text: str, name: str) -> Piece | None:
    """A crotchet for each of "C4 D4 Eb4", "C D Eb" or "60 62 63"; None if it may be ABC."""
    words = re.split(r"[\s;]+|,\s*(?=\S)", text.strip().rstrip(",;"), maxsplit=MAX_EVENTS)
    notes = [word for word in words if word and word.lower() not in RESTS]
    numbers = notes if all(word.isdecimal() for word in notes) else []
    if wrong := [word for word in numbers if len(word) > 3 or not 12 <= int(word) <= 127]:
        raise Unreadable(
            f"{wrong[0]:.20} is not a pitch. List MIDI numbers from 12 to 127 (60 is middle C). "
            "If this is a table, head its columns 'onset' and 'pitch'."
        )
    if not notes or not all(map(read_pitch, notes[:MAX_EVENTS])):
        return None
    has_octave = {word[-1].isdigit() for word in notes}
    is_abc = len(has_octave) > 1 or any(word[0].islower() for word in notes) > (True in has_octave)
    if is_abc and not re.search("[#♯♭]", text):
        return None
    if len(words) > MAX_EVENTS:
        raise too_long()
    part = Part()
    for onset, word in enumerate(filter(None, words)):
        if pitch := read_pitch(word):
            part.add(Note(onset, 1, *pitch, place=f"note {onset + 1}"))
    message = "This was read as a list of crotchets, with C4 as middle C. For ABC, add a barline."
    part.remark("chosen", message)
    return Piece(name, [part])
