"""Notation is checked by reading our MEI back with a naive reader, and with Verovio's own clock."""

import re
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
import verovio
from hypothesis import given
from hypothesis import strategies as st

import melsim_core as ms
import melsim_widgets as mw
from melsim_widgets.engraving.mei import as_mei
from melsim_widgets.engraving.wrapping import wrap
from melsim_widgets.views import note_names

STEPS = dict(zip("cdefgab", [0, 2, 4, 5, 7, 9, 11], strict=True))
SHARPS = {"tf": -3, "ff": -2, "f": -1, "n": 0, "s": 1, "x": 2, "ts": 3}


def tune(values, pitches=None, start=0, metre="4/4", key="C", **more):
    onsets = start + np.cumsum([0, *map(float, values[:-1])])
    pitches = [72] * len(values) if pitches is None else pitches
    return ms.Melody(pitches, onsets, list(map(float, values)), metre=metre, key=key, **more)


def symbols(element, scale=Fraction(1)):
    for child in element:
        if child.tag == "tuplet":
            yield from symbols(child, Fraction(int(child.get("numbase")), int(child.get("num"))))
        elif child.tag == "beam":
            yield from symbols(child, scale)
        else:
            yield child, scale


def read_back(melody):
    """[pitch, onset, duration] of each note, and each bar's length, as a musician would read."""
    root = ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", as_mei(melody)))
    signature = root.find(".//staffDef").get("keysig")
    order, sign = ("fcgdaeb", 1) if "s" in signature else ("beadgcf", -1)
    in_key = dict.fromkeys(order[: int(signature[0])], sign)
    notes, bars, time = [], [], Fraction(0)
    for layer in root.iter("layer"):
        began, in_force = time, {}
        for symbol, scale in symbols(layer):
            if symbol.tag == "clef":
                continue
            if symbol.tag in ("mRest", "multiRest"):
                time += int(symbol.get("num", 1)) * Fraction(4 * melody.metre[0], melody.metre[1])
                continue
            dots = Fraction(3, 2) ** int(symbol.get("dots", 0))
            length = Fraction(4, int(symbol.get("dur"))) * dots * scale
            if symbol.get("tie") in ("m", "t"):
                notes[-1][2] += length
            elif symbol.tag == "note":
                place = letter, octave = symbol.get("pname"), int(symbol.get("oct"))
                if symbol.get("accid"):
                    in_force[place] = SHARPS[symbol.get("accid")]
                sharps = in_force.get(place, in_key.get(letter, 0))
                notes.append([12 * octave + 12 + STEPS[letter] + sharps, time, length])
            time += length
        bars.append(time - began)
    return notes, bars


def written(melody):
    found = re.findall(
        r'<(note|rest)[^>]*dur="(\d+)"( dots)?(?:="1")?( tie="[im])?', as_mei(melody)
    )
    return " ".join(
        "r" * (kind == "rest") + v + "." * bool(d) + "~" * bool(t) for kind, v, d, t in found
    )


THIRD = Fraction(1, 3)
CELLS = [[1], [0.5], [1.5], [0.25], [0.75], [2], [5], [0.125], [THIRD] * 3, [2 * THIRD] * 3]
CELLS += [[2 * THIRD, THIRD], [1 + THIRD, THIRD, THIRD], [Fraction(1, 5)] * 5, [THIRD / 2] * 3]


@given(
    st.lists(st.sampled_from(CELLS), min_size=1, max_size=10),
    st.sampled_from(["4/4", "3/4", "2/4", "6/8", "9/8", "2/2", "3/8", "5/4", "7/8"]),
    st.integers(-7, 7),
    st.sampled_from([0, 0.5, 1, 2.5, 9]),
    st.integers(0, 1000),
)
def test_the_notation_says_what_the_melody_says(cells, metre, sharps, start, seed):
    values = [value for cell in cells for value in cell]
    pitches = np.random.default_rng(seed).integers(58, 74, len(values))
    melody = tune(values, pitches, start, metre, ms.Key(sharps))
    notes, bars = read_back(melody)
    found_pitches, onsets, durations = np.array(notes, float).T
    assert found_pitches.tolist() == pitches.tolist()
    assert onsets - onsets[0] == pytest.approx(melody.onsets - start)
    assert durations == pytest.approx(melody.durations)
    bar = Fraction(4 * melody.metre[0], melody.metre[1])
    assert all(length % bar == 0 for length in bars[1:-1])
    if len(bars) > 1:
        assert (notes[0][1] - bars[0] - Fraction(start)) % bar == 0
    assert len(mw.engrave(melody, width=900).places) == len(melody)


def test_verovio_hears_the_same_onsets():
    melody = tune([THIRD, THIRD, THIRD, 0.75, 0.25, 3, 2 * THIRD, 2 * THIRD, 2 * THIRD, 1])
    toolkit = verovio.toolkit()
    toolkit.loadData(as_mei(melody))
    starts = {
        id: event["qstamp"] for event in toolkit.renderToTimemap() for id in event.get("on", [])
    }
    assert [starts[f"note-{k}-0"] for k in range(len(melody))] == pytest.approx(melody.onsets)


@pytest.mark.parametrize(
    ("melody", "expected"),
    [
        (tune([1, 3, 1], start=3), "4 2. 4"),
        (tune([3, 2, 3]), "2. 4~ 4 2."),
        (tune([0.5, 1, 0.5], metre="2/4"), "8 4 8"),
        (tune([1, 1, 1], metre="6/8"), "4 8~ 8 4"),
        (tune([2.5, 0.5], metre="6/8"), "4.~ 4 8"),
        (tune([2 * THIRD] * 3), "4 4 4"),
        (ms.Melody([72, 72], [0, 2], [1, 1], metre="4/4", key="C"), "4 r4 4"),
        (ms.Melody([72, 72], [0, 1], [0.93, 0.93], metre="4/4", key="C"), "4 4"),
    ],
)
def test_rhythms_are_written_in_the_usual_way(melody, expected):
    assert written(melody) == expected


def test_quavers_are_beamed_by_the_beat():
    assert as_mei(tune([0.5] * 6, metre="6/8")).count("<beam>") == 2
    assert as_mei(tune([0.5] * 6, metre="3/4")).count("<beam>") == 3


def test_spelling_is_kept():
    melody = tune([1, 1, 1], [60, 59, 66], spelling=["B#", "Cb", "Gb"])
    assert note_names(melody) == ["B♯3", "C♭4", "G♭4"]
    assert [note[0] for note in read_back(melody)[0]] == [60, 59, 66]


def test_aligned_notes_stay_level_when_note_values_differ():
    x = tune([1] * 32, [60 + k % 7 for k in range(32)])
    html = mw.alignment(x, x.stretch(0.5), [(k, k) for k in range(32)]).html
    ends = re.findall(r'd="M([\d.]+) [\d.]+C[^"]* ([\d.]+) [\d.]+" stroke="#', html)
    assert len(ends) == 32
    assert max(abs(float(a) - float(b)) for a, b in ends) < 40


def test_a_guessed_key_or_metre_is_said_in_the_heading():
    melody = ms.Melody([62, 66, 69, 74], [0, 1, 2, 3])
    assert "key and metre guessed" in mw.notation(melody).html
    assert ">metre guessed" in mw.alignment(melody, melody.replace(key="D"), []).html
    assert "guessed" not in mw.notation(melody.replace(key="D", metre="4/4")).html


@pytest.mark.filterwarnings("ignore::melsim_core.errors.MelsimNotice")
@given(
    st.lists(
        st.tuples(st.integers(0, 127), st.floats(1e-4, 40), st.floats(1e-4, 99)),
        min_size=1,
        max_size=9,
    ),
    st.floats(-9, 1e5),
    st.sampled_from([None, "4/4", "6/8", "3/5", "1/32", "999/1"]),
)
def test_any_melody_at_all_is_drawn(notes, start, metre):
    pitches, gaps, durations = zip(*notes, strict=True)
    melody = ms.Melody(pitches, start + np.cumsum(gaps), durations, metre=metre)
    places = mw.engrave(melody).places
    assert len(places) == len(melody)
    assert [place.x for place in places] == sorted(place.x for place in places)


def test_a_rounded_rhythm_is_owned_up_to_and_played_exactly():
    melody = tune([1.0371, 0.4913, 1])
    with pytest.warns(ms.MelsimNotice, match="rounded"):
        assert written(melody) == "4 8 4"
    assert [note[0] for note in mw.playable(melody, 1)] == [0, 1.037, 1.528]


def test_places_lie_on_the_staff():
    bottom_line, top_line = mw.engrave(tune([1, 1], [64, 77])).places
    assert (bottom_line.y, top_line.y) == pytest.approx((bottom_line.bottom, top_line.top))


def test_a_long_melody_is_shown_a_page_at_a_time():
    html = mw.notation(tune([1] * 20_000), around=450, marks={450: "red"}).html
    assert "notes 401 to 800 of 20,000" in html
    assert list(map(int, re.findall(r'data-note="(\d+)"', html))) == list(range(400, 800))
    assert html.count('fill="red"') == 1


def test_a_colour_reaches_every_tied_part_of_its_note():
    html = mw.notation(tune([3, 2, 3]), colours=[None, "#123456", None]).html
    assert html.count('class="note" color="#123456"') == 2


def test_an_alignment_joins_the_right_notes():
    x, y = tune([1, 1, 1]), tune([2, 2])
    (start, end), *others = re.findall(
        r'd="M(\S+) [^"]* (\S+) \S+" stroke="red"',
        mw.alignment(x, y, [(2, 1, 0.5, "red"), (0, 0)]).html,
    )
    assert not others
    assert float(start) == pytest.approx(mw.engrave(x).places[2].x, abs=0.1)
    assert float(end) == pytest.approx(mw.engrave(y).places[1].x, abs=0.1)


@pytest.mark.parametrize(("start", "stop", "delay"), [(0, 300, 0), (0, 300, 1), (200, 230, 0)])
def test_a_long_alignment_wraps_and_shows_every_note(start, stop, delay):
    x = tune([0.5] * 300, [60 + k * k % 11 for k in range(300)])
    y = x.excerpt(start, stop).delay(delay)
    view = mw.alignment(x, y, [(k, k - start) for k in range(start, stop)])
    assert view.svg().width <= 1000
    boxes = re.findall(r'<rect x="([\d.]+)" y="([\d.-]+)"[^>]* data-note', view.html)
    assert len(set(boxes)) == len(x) + len(y)
    assert max(float(left) for left, _ in boxes) < 960
    whole = re.findall(r'd="M[\d.]+ ([\d.]+)C[^"]* ([\d.]+)" stroke="#', view.html)
    assert len(whole) >= (0.9 if delay else 1) * len(y)
    assert all(0 < float(end) - float(top) < 100 for top, end in whole)


def test_each_system_opens_with_the_clef_and_key_in_force():
    treble, bass, flat = "E050", "E062", "E260"  # the glyphs' code points in SMuFL
    melody = ms.parse("M:2/4\nL:1/4\nK:Bb\nce|ge-|eG,,|F,,G,,|ce|")[0]
    line = mw.engrave(melody)
    wrapped = wrap(melody, line, {0: 20, 4: 120, 5: 220, 7: 320})
    systems = ElementTree.fromstring(wrapped.body()).findall("g")
    openings = [re.findall(r"#(E\w+)-", ElementTree.tostring(part, "unicode")) for part in systems]
    assert openings[1::2] == [[clef, flat, flat] for clef in (treble, bass, bass)]
    assert [len(part.findall(".//*[@class='tie']")) for part in systems[::2]] == [1, 1, 0, 0]
    assert [round(place.top) for place in wrapped.places] == [20] * 4 + [120, 220, 220, 320, 320]
    heights = [[place.y - place.top for place in each.places] for each in (line, wrapped)]
    assert heights[0] == pytest.approx(heights[1])


@pytest.mark.parametrize("pitches", [[47, 45, 44, 64, 79, 78], [72, 74, 76, 40, 72], [40, 43, 60]])
def test_no_note_needs_more_than_three_ledger_lines(pitches):
    melody = tune([0.5] * len(pitches), pitches)
    for place in mw.engrave(melody).places:
        space = (place.bottom - place.top) / 4
        assert place.top - 4 * space < place.y < place.bottom + 4 * space
    assert [note[0] for note in read_back(melody)[0]] == pitches


def test_a_reduction_keeps_a_last_note_that_is_tied_over_the_barline():
    tied = ms.parse("M:3/4\nL:1/4\nK:C\nCDE|FGA-|A3|")[0]
    assert ms.analysis.reduce(tied, "accent").melody.durations[-1] == 4


@pytest.mark.parametrize("seed", range(4))
def test_links_that_cross_do_not_cut_the_staves_into_scraps(seed):
    random = np.random.default_rng(seed)
    x = tune([0.5] * 160, random.integers(62, 79, 160))
    y = tune(random.choice([0.25, 0.5, 1], 160), random.integers(62, 79, 160))
    level = mw.alignment(x, y, [(k, k) for k in range(160)]).svg()
    crossed = mw.alignment(x, y, list(enumerate(random.permutation(160)))).svg()
    assert max(level.width, crossed.width) <= 960 + 99  # with room for the titles
    assert crossed.height <= 2 * level.height
