"""Reading MusicXML, plain or compressed (.mxl). Each staff is a part."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import PurePath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..keys import MODES, Key
from ..melody import bar_length
from .abc_fields import read_metre
from .files import File, damaged, unzip
from .score import MARKS, SEMITONES, Note, Part, Piece, Unreadable, dotted, spelt
from .tables import parse_number

_MAX_TAGS = 6_000_000  # more than the largest allowed file of real music holds
_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th")
_VALUES = {name: 16 / 2**k for k, name in enumerate(_TYPES)}
_MODES = {mode: mode for mode in MODES} | {"ionian": "major", "aeolian": "minor"}


def read(file: File) -> Iterator[Piece]:
    root = _score(file)
    names = {
        part.get("id"): " ".join((part.findtext("part-name") or "").split())
        for part in root.iterfind("part-list/score-part")
    }
    measures: dict[str | None, list[tuple[str, Element]]] = {}
    for outer in root:  # parts hold measures, or measures hold parts
        for inner in outer if outer.tag in ("part", "measure") else ():
            part, measure = (outer, inner) if outer.tag == "part" else (inner, outer)
            measures.setdefault(part.get("id"), []).append((measure.get("number", "?"), inner))
    piece = Piece(PurePath(file.name).stem, [])
    for name, contents in measures.items():
        reader = _PartReader(names.get(name, ""))
        for number, measure in contents:
            reader.measure(measure, f"bar {number:.12}")
        piece.parts += reader.staves()
        piece.marks = reader.marks | piece.marks
    for lower in piece.parts[1:]:  # endings are often marked above the top staff alone
        if len(lower.bars) == len(top := piece.parts[0].bars):
            for bar, above in zip(lower.bars, top, strict=True):
                bar.ending = bar.ending or above.ending
    facts = {
        "title": root.findtext("work/work-title") or root.findtext("movement-title"),
        "composer": root.findtext("identification/creator[@type='composer']"),
    }
    piece.meta = {name: text.strip() for name, text in facts.items() if text}
    yield piece


def _score(file: File) -> Element:
    data = file.data
    if data.startswith(b"PK"):
        members = dict(unzip(file))
        listed = re.search(rb"full-path=[\"']([^\"']+)", members.get("META-INF/container.xml", b""))
        scores = [name for name in members if re.match(r"(?!META-INF|__MACOSX).*xml$", name)]
        name = listed[1].decode(errors="replace") if listed else ""
        data = members.get(name) or (members[scores[0]] if scores else b"")
    # Entities, which no score needs, and tiny tags can fill far more memory than the file does.
    if b"<!ENTITY" in data.replace(b"\0", b"") or data.count(b"<") > _MAX_TAGS:
        raise damaged(file.name, "MusicXML as notation programs write it")
    try:
        root = ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        message = "this is not complete MusicXML. Export it again from your notation program."
        raise Unreadable(message, f"line {error.position[0]}") from None
    except (LookupError, ValueError):
        raise damaged(file.name, "MusicXML in UTF-8") from None
    if root.tag not in ("score-partwise", "score-timewise"):
        raise damaged(file.name, "a MusicXML score")
    return root


class _PartReader:
    def __init__(self, name: str) -> None:
        self.part = Part(name)
        self.by_staff: dict[str, list[Note]] = {}
        self.sung: set[str] = set()
        self.marks: dict[str, float] = {}
        self.divisions = 1.0
        self.semitones = self.fifths = 0  # from written to sounding pitch
        self.is_drum = False
        self.start = self.time = self.onset = 0.0
        self.place = ""

    def staves(self) -> list[Part]:
        return [
            dataclasses.replace(
                self.part,
                name=self.part.name + f" (staff {staff})" * (len(self.by_staff) > 1),
                notes=notes,
                has_lyrics=staff in self.sung,
                remarks=dict(self.part.remarks),
            )
            for staff, notes in sorted(self.by_staff.items())
        ] or [self.part]

    def number(self, element: Element, tag: str, default: float | None = None) -> float:
        text = element.findtext(tag)
        if text is None and default is not None:
            return default
        value = parse_number((text or "").strip())
        if value is None or abs(value) > 1e13 or (value <= 0 and tag == "divisions"):
            message = f"<{tag}> cannot be {text!r:.30}. Export the file from your notation program."
            raise Unreadable(message, self.place)
        return value

    def measure(self, measure: Element, place: str) -> None:
        self.place, self.time = place, self.start
        end, plays, opens_next = self.start, 1, False
        bar = self.part.bars[-1]
        for sound in measure.iter("sound"):
            for name in (name for name in MARKS if sound.get(name, "no") != "no"):
                self.marks.setdefault(name, self.start)
        for element in measure:
            if element.tag == "note":
                self.note(element)
            elif element.tag == "forward":
                self.time += self.number(element, "duration") / self.divisions
            elif element.tag == "backup":
                self.time -= self.number(element, "duration") / self.divisions
                self.time = self.time if self.time > self.start + 0.02 else self.start
            elif element.tag == "attributes":
                self.attributes(element)
            elif element.tag == "barline":
                if (sign := element.find("repeat[@direction='backward']")) is not None:
                    plays = (
                        int(times)
                        if re.fullmatch(r"\d{1,9}", times := sign.get("times", ""))
                        else 2
                    )
                if element.find("repeat[@direction='forward']") is not None:
                    opens_next = self.time > self.start
                    bar.opens |= not opens_next
                if (sign := element.find("ending[@type='start']")) is not None:
                    bar.ending = tuple(map(int, re.findall(r"\d\d?", sign.get("number", ""))))
            end = max(end, self.time)
        self.start = end if end > self.start else end + bar_length(bar.metre or (4, 4))
        self.part.barline(self.start)
        bar.plays, self.part.bars[-1].opens = plays, opens_next

    def attributes(self, element: Element) -> None:
        self.divisions = self.number(element, "divisions", self.divisions)
        if (time := element.find("time")) is not None:
            text = f"{time.findtext('beats')}/{time.findtext('beat-type')}"
            self.part.bars[-1].metre = read_metre(text)
        if sign := element.findtext("clef/sign"):
            self.is_drum = sign == "percussion"
        if (shift := element.find("transpose")) is not None:
            chromatic = round(self.number(shift, "chromatic", 0))
            steps = round(self.number(shift, "diatonic", 0) or chromatic * 7 / 12)
            self.semitones = chromatic + 12 * round(self.number(shift, "octave-change", 0))
            self.fifths = 7 * chromatic - 12 * steps
        if (key := element.find("key[fifths]")) is not None:
            sharps = round(self.number(key, "fifths")) + self.fifths
            word = key.findtext("mode", "").strip().lower()
            known = abs(sharps) < 15 and word != "none"
            found = Key(sharps, _MODES.get(word, "major")) if known else None
            self.part.set_key(found, self.place, has_mode=word in _MODES)

    def duration(self, note: Element) -> float:
        duration = self.number(note, "duration") / self.divisions
        tuplet = note.find("time-modification")
        if tuplet is not None and (value := _VALUES.get(note.findtext("type", ""))):
            # Programs round a tuplet's duration to whole divisions; its note value is exact.
            value = dotted(value, len(note.findall("dot"))) * self.number(tuplet, "normal-notes")
            value /= self.number(tuplet, "actual-notes") or 1
            if abs(value - duration) < min(2 / self.divisions, duration / 8):
                return value
        return duration

    def note(self, element: Element) -> None:
        if element.find("grace") is not None or (duration := self.duration(element)) <= 0:
            self.part.drop_grace(self.place)
            return
        if element.find("chord") is None:
            self.onset, self.time = self.time, self.time + duration
        if (written := element.find("pitch")) is None or self.is_drum:
            return
        if element.find("cue") is not None:
            self.part.remark("dropped", "Cue notes were left out.", self.place)
            return
        step, alter = written.findtext("step", "").strip(), self.number(written, "alter", 0)
        if step not in SEMITONES:
            raise Unreadable(f"{step!r:.20} is not a note from A to G. Correct it.", self.place)
        if alter % 1:
            self.part.remark("rounded", "Microtones were rounded to semitones.", self.place)
        pitch, fifths = spelt(step, round(alter), round(self.number(written, "octave")))
        ties = (*element.findall("tie"), *element.iter("tied"))
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        note = Note(
            self.onset, duration, pitch + self.semitones, fifths + self.fifths, self.place, tied
        )
        self.part.add(note)
        self.by_staff.setdefault(staff := element.findtext("staff", "1").strip(), []).append(note)
        if element.find("lyric") is not None:
            self.sung.add(staff)
