"""The built-in viewpoints: IDyOM's, each under a plain name and under IDyOM's own."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from melsim_core._support.arrays import Bools, Floats
from melsim_core._support.checks import check_choice

from . import formulas as f
from .attributes import ATTRIBUTES, NoteColumns
from .base import RESERVED_NAMES, VIEWPOINTS, Viewpoint, arguments_of, evaluate


@dataclass(frozen=True)
class BuiltIn(Viewpoint):
    """A viewpoint that may read several attributes, and may have no value in mid-melody.

    Attributes
    ----------
    idyom_name
        What IDyOM calls it.
    reads
        The other attributes of the note that `value` takes, after its own attribute.
    context_columns
        Gives what `value` takes after those. By default, the previous note's attribute.
    test
        It has a value only at notes where this viewpoint is true.
    is_threaded
        Whether it rests on its test's attribute too.
    has_inverse
        Whether IDyOM can turn its symbols back into notes, which changes one of IDyOM's results.
    has_gaps
        Whether `value` can be NaN after the first notes.
    """

    idyom_name: str = ""
    reads: tuple[str, ...] = ()
    context_columns: Callable[[NoteColumns], list[Floats]] | None = None
    test: "BuiltIn | None" = None
    is_threaded: bool = False
    has_inverse: bool = True
    has_gaps: bool = True

    def __post_init__(self) -> None:
        """Only those with a name in IDyOM are registered. The others are tests."""
        if self.idyom_name:
            VIEWPOINTS[self.name] = self
            _BY_IDYOM_NAME[self.idyom_name] = self

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.attribute, *self.reads)

    def contexts(self, notes: NoteColumns) -> list[Floats]:
        if self.context_columns is None:
            return super().contexts(notes)
        return self.context_columns(notes)

    def defined(self, notes: NoteColumns) -> Bools:
        is_defined = super().defined(notes)
        if self.has_gaps:
            is_defined &= ~np.isnan(_note_values(self, notes))
        if self.test is not None:
            is_defined &= _note_values(self.test, notes) == 1
        return is_defined


_BY_IDYOM_NAME: dict[str, BuiltIn] = {}


def _note_values(viewpoint: Viewpoint, notes: NoteColumns) -> Floats:
    return evaluate(viewpoint, arguments_of(viewpoint, notes))


def _latest_pitch_passing(test: BuiltIn, notes: NoteColumns) -> list[Floats]:
    return [notes.latest(notes["pitch"], _note_values(test, notes) == 1)]


def _define(
    names: str,
    attribute: str,
    value: Callable[..., Any],
    starts_at: int,
    contexts: Callable[[NoteColumns], list[Floats]] | None,
    ignores: str,
    **more: Any,
) -> BuiltIn:
    """Make a viewpoint. `names` are its plain name and IDyOM's; `ignores` lists its invariances."""
    name, _, idyom_name = names.partition(" ")
    invariances = tuple(ignores.split())
    more |= {"idyom_name": idyom_name, "context_columns": contexts}
    return BuiltIn(name, attribute, value, starts_at, None, invariances, **more)


_ALL = "transposition tempo delay"
_TIME = "tempo delay"
_KEY = ("key_signature", "mode")
_BAR = ("bar_length",)
_METRE = ("bar_length", "pulses")
_NO_GAPS: dict[str, Any] = {"has_gaps": False}
_NO_INVERSE: dict[str, Any] = {"has_inverse": False}

# The paper's six, and the scale degree.
_define("pitch cpitch", "pitch", f.itself, 0, f.nothing, _TIME, **_NO_GAPS)
_define("interval cpint", "pitch", np.subtract, 1, None, _ALL, **_NO_GAPS)
_define("contour contour", "pitch", f.direction, 1, None, _ALL, **_NO_GAPS)
_define("onset onset", "onset", np.add, 0, f.last_onset, "transposition", **_NO_GAPS)
_define("ioi ioi", "onset", f.itself, 1, f.nothing, "transposition delay", **_NO_GAPS)
_define("ioi_contour ioi-contour", "onset", f.direction, 2, None, _ALL, **_NO_GAPS)
_define("scale_degree cpintfref", "pitch", f.scale_degree, 0, f.nothing, _ALL, reads=_KEY)
_USUAL = tuple(VIEWPOINTS)

# Pitch.
_define("pitch_class cpitch-class", "pitch", f.pitch_class, 0, f.nothing, _TIME)
_define("octave octave", "pitch", f.octave, 0, f.nothing, _TIME, **_NO_INVERSE)
_define("tessitura tessitura", "pitch", f.tessitura, 0, f.nothing, _TIME)
_define("interval_size cpint-size", "pitch", f.interval_size, 1, None, _ALL)
_define("simple_interval cpcint", "pitch", f.simple_interval, 1, None, _ALL, **_NO_INVERSE)
_define(
    "simple_interval_size cpcint-size",
    "pitch",
    f.simple_interval_size,
    1,
    None,
    _ALL,
    **_NO_INVERSE,
)
_define("in_scale inscale", "pitch", f.in_scale, 0, f.nothing, _ALL, reads=("key_signature",))
_define("interval_from_first cpintfip", "pitch", np.subtract, 1, f.first_pitch, _ALL)
_define("proximity proximity", "pitch", f.proximity, 1, None, _ALL, **_NO_INVERSE)
for _names, _formula in {
    "same_direction newcontour": f.same_direction,
    "registral_direction registral-direction": f.registral_direction,
    "intervallic_difference intervallic-difference": f.intervallic_difference,
    "registral_return registral-return": f.registral_return,
    "closure closure": f.closure,
}.items():
    _define(_names, "pitch", _formula, 2, f.last_two_pitches, _ALL, **_NO_INVERSE)

# Rhythm.
_define("ioi_ratio ioi-ratio", "onset", f.ratio, 2, None, _ALL)
_define("basic_ioi bioi", "ioi", f.itself, 0, f.nothing, "transposition delay")
_define("basic_ioi_ratio bioi-ratio", "ioi", f.ratio, 1, None, _ALL)
_define("basic_ioi_contour bioi-contour", "ioi", f.ratio_contour, 1, None, _ALL)
_define("duration dur", "duration", f.itself, 0, f.nothing, "transposition delay")
_define("duration_ratio dur-ratio", "duration", f.ratio, 1, None, _ALL)
_define("rest deltast", "rest", f.itself, 0, f.nothing, "transposition delay")


def _metrical(names: str, formula: Callable[..., Any], reads: tuple[str, ...]) -> BuiltIn:
    return _define(
        names, "onset", formula, 0, f.last_onset, "transposition", reads=reads, **_NO_INVERSE
    )


_metrical("position_in_bar posinbar", f.position_in_bar, _BAR)
_metrical("metrical_accent metaccent", f.metrical_accent, _METRE)
_DOWNBEAT = _metrical("downbeat fib", f.on_downbeat, _BAR)
_OFF_DOWNBEAT = _metrical("off_downbeat", f.off_downbeat, _BAR)
_PULSE = _metrical("on_pulse tactus", f.on_pulse, _METRE)
_CROTCHET = _define(
    "on_crotchet crotchet",
    "onset",
    f.on_crotchet,
    0,
    f.last_onset_from_first,
    "transposition delay",
    **_NO_INVERSE,
)

# Phrases.
_PHRASE_START = _define("phrase_start fiph", "phrase", f.starts_phrase, 0, f.nothing, _ALL)
_PHRASE_END = _define("phrase_end liph", "phrase", f.ends_phrase, 0, f.nothing, _ALL)
_NO_PHRASE_START = _define("no_phrase_start", "phrase", f.continues_phrase, 0, f.nothing, _ALL)
_define(
    "phrase_length lphrase",
    "phrase",
    f.phrase_length,
    0,
    f.phrase_onsets,
    "transposition delay",
    reads=("onset",),
    test=_define("phrase_boundary", "phrase", f.bounds_phrase, 0, f.nothing, _ALL),
    **_NO_INVERSE,
)

# What is written. These predict nothing, and serve in links.
for _attribute, _ignores in {
    "phrase": _ALL,
    "key_signature": _TIME,
    "mode": _ALL,
    "bar_length": _ALL,
    "pulses": _ALL,
    "staff_position": _TIME,
    "accidental": _TIME,
}.items():
    _define(f"{_attribute} {ATTRIBUTES[_attribute]}", _attribute, f.itself, 0, f.nothing, _ignores)
_define("tonic referent", "key_signature", f.tonic, 0, f.nothing, _TIME, reads=("mode",))
_define("letter mpitch-class", "staff_position", f.letter, 0, f.nothing, _TIME)


def _interval_from(names: str, anchor: BuiltIn, test: BuiltIn) -> None:
    """The interval from the latest earlier note that passes `anchor`, at notes that pass `test`."""
    contexts = functools.partial(_latest_pitch_passing, anchor)
    ignores = " ".join(anchor.invariances)
    _define(
        names, "pitch", np.subtract, 1, contexts, ignores, test=test, is_threaded=test is anchor
    )


def _degree_at(names: str, test: BuiltIn) -> None:
    ignores = " ".join(test.invariances)
    more = {"reads": _KEY, "test": test, "is_threaded": True}
    _define(names, "pitch", f.scale_degree, 0, f.nothing, ignores, **more)


# Pitch at some notes only.
_interval_from("interval_from_downbeat cpintfib", _DOWNBEAT, _OFF_DOWNBEAT)
_interval_from("interval_from_phrase_start cpintfiph", _PHRASE_START, _NO_PHRASE_START)
_interval_from("downbeat_interval thr-cpint-fib", _DOWNBEAT, _DOWNBEAT)
_interval_from("pulse_interval thr-cpint-tactus", _PULSE, _PULSE)
_interval_from("crotchet_interval thr-cpint-crotchet", _CROTCHET, _CROTCHET)
_interval_from("phrase_start_interval thr-cpint-fiph", _PHRASE_START, _PHRASE_START)
_interval_from("phrase_end_interval thr-cpint-liph", _PHRASE_END, _PHRASE_END)
_degree_at("downbeat_degree thr-cpintfref-fib", _DOWNBEAT)
_degree_at("phrase_end_degree thr-cpintfref-liph", _PHRASE_END)

RESERVED_NAMES.update(_USUAL)
_OLDER_NAMES = {
    "thrbar": "thr-cpint-fib",
    "thrtactus": "thr-cpint-tactus",
    "thrqu": "thr-cpint-crotchet",
    "thrfiph": "thr-cpint-fiph",
    "thrliph": "thr-cpint-liph",
    "thrintfrefliph": "thr-cpintfref-liph",
}


def viewpoint_named(name: str) -> Viewpoint:
    """The viewpoint with this plain name, or with this name in IDyOM, in any letter case."""
    known: dict[str, Viewpoint] = {old: _BY_IDYOM_NAME[new] for old, new in _OLDER_NAMES.items()}
    known = VIEWPOINTS | _BY_IDYOM_NAME | known | VIEWPOINTS  # plain names come first, and win
    return known[check_choice("viewpoint", name, known)]


def usual_viewpoints() -> list[str]:
    """The viewpoints for a short menu: the paper's six, the scale degree, and the user's own."""
    own = [name for name, viewpoint in VIEWPOINTS.items() if not isinstance(viewpoint, BuiltIn)]
    return [*_USUAL, *own]


def needs_phrases(viewpoint: Viewpoint) -> bool:
    """Whether it works only on melodies whose phrases are marked."""
    test = viewpoint.test if isinstance(viewpoint, BuiltIn) else None
    return viewpoint.attribute == "phrase" or (test is not None and needs_phrases(test))
