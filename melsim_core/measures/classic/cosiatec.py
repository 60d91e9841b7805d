"""The normalised compression distance, by COSIATEC's translational patterns.

A point is one integer, ``time * _PITCHES + pitch``. So points sort by time, and the vector between
two points is their difference. A set of points is a row of 64-bit words, with a bit for each point.
The functions that allocate nothing do without reference counts (``_nrt=False``).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from melsim_core._support.arrays import FIBONACCI_HASH, Bools, Floats, Ints
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled
from melsim_core.measures.base import Measure
from melsim_core.measures.batching import over_pairs
from melsim_core.melody import Melody
from melsim_core.viewpoints import NoteColumns

from .compressors import ncd

_PITCHES = 1024  # more than twice any difference between two points' pitches
_ONE = np.uint64(1)

Words = NDArray[np.uint64]


class _VectorTable(NamedTuple):
    """The vectors that occur twice or more, numbered from 1. All other vectors share number 0."""

    numbers: NDArray[np.int32]  # at [a, b], that of the vector from point a to a later point b
    vectors: Ints
    origins: Words  # each vector's maximal translatable pattern, as a set
    counts: Ints  # the size of that pattern


class _Encoding(NamedTuple):
    """A value for each point. Different patterns cover different points."""

    patterns: Ints  # the pattern whose occurrences cover it, from 1; 0 if there is none
    is_listed: Bools  # whether it is in the occurrence that was found first
    is_start: Bools  # whether it begins an occurrence


class Points(NamedTuple):
    """Each melody's points, and the size of its encoding."""

    points: Sequences
    sizes: Floats


@compiled()
def _bit_count(word: np.uint64) -> int:
    """How many bits are set. The compiler makes this loop one instruction."""
    count = 0
    while word:
        word &= word - _ONE
        count += 1
    return count


@compiled()
def _bit(point: int) -> np.uint64:
    """A point's bit, within word ``point >> 6`` of a set."""
    return _ONE << np.uint64(point & 63)


@compiled()
def _time(point: int) -> int:
    return (point + _PITCHES // 2) // _PITCHES


@compiled()
def _pitch(point: int) -> int:
    return point - _PITCHES * _time(point)


@compiled(forceinline=True)
def _list_members(points: Words, members: Ints) -> int:
    """Write the points of a set at the start of `members`, in order; return their number."""
    count = 0
    for place in range(len(points)):
        word = points[place]
        while word:
            members[count] = 64 * place + _bit_count(~word & (word - _ONE))
            count += 1
            word &= word - _ONE
    return count


@compiled()
def _vector_table(points: Ints) -> _VectorTable:
    """SIA: group all the pairs of points by the vector between them."""
    size = len(points)
    pairs = size * (size - 1) // 2
    hash_bits = 1
    while 1 << hash_bits < 2 * pairs:
        hash_bits += 1
    last_slot = (1 << hash_bits) - 1
    slot_vectors = np.zeros(last_slot + 1, dtype=np.int64)
    slot_numbers = np.zeros(last_slot + 1, dtype=np.int32)
    numbers = np.empty((size, size), dtype=np.int32)
    vectors = np.empty(pairs // 2 + 1, dtype=np.int64)
    recurring = 0
    for a in range(size):
        for b in range(a + 1, size):
            vector = points[b] - points[a]
            slot = np.int64(np.uint64(vector) * FIBONACCI_HASH >> np.uint64(64 - hash_bits))
            while slot_vectors[slot] != 0 and slot_vectors[slot] != vector:
                slot = (slot + 1) & last_slot
            if slot_vectors[slot] == vector and slot_numbers[slot] == 0:
                recurring += 1
                slot_numbers[slot] = recurring
                vectors[recurring] = vector
            slot_vectors[slot] = vector
            numbers[a, b] = slot

    origins = np.zeros((recurring + 1, (size + 63) // 64), dtype=np.uint64)
    counts = np.zeros(recurring + 1, dtype=np.int64)
    for a in range(size):
        for b in range(a + 1, size):
            number = slot_numbers[numbers[a, b]]
            numbers[a, b] = number
            origins[number, a >> 6] |= _bit(a)
            counts[number] += 1
    return _VectorTable(numbers, vectors, origins, counts)


@compiled(_nrt=False)
def _find_starts(table: _VectorTable, pattern: Ints, starts: Words, ratio: float) -> float:
    """SIATEC: make `starts` the set of points at which the pattern occurs.

    Return the compression ratio that it has if no occurrences overlap. Give up once that is below
    `ratio`.
    """
    size = len(pattern)
    for place in range(len(starts)):
        starts[place] = ~np.uint64(0)
    at_most = 0.0
    for member in range(size - 1, 0, -1):
        number = table.numbers[pattern[0], pattern[member]]
        occurrences = 0
        for place in range(len(starts)):
            starts[place] &= table.origins[number, place]
            occurrences += _bit_count(starts[place])
        at_most = size * occurrences / (size + occurrences - 1)
        if at_most < ratio:
            break
    return at_most


@compiled(_nrt=False)
def _cover(points: Ints, pattern: Ints, starts: Ints, covered: Words) -> int:
    """Make `covered` the set of points in any occurrence, and return how many there are."""
    for place in range(len(covered)):
        covered[place] = 0
    for start in starts:
        shift = points[start] - points[pattern[0]]
        here = start
        for member in pattern:
            while points[here] < points[member] + shift:
                here += 1
            covered[here >> 6] |= _bit(here)
    coverage = 0
    for word in covered:
        coverage += _bit_count(word)
    return coverage


@compiled(_nrt=False)
def _box(points: Ints, pattern: Ints, least: float) -> tuple[float, int, int]:
    """A pattern's compactness, width and height. Give up once the first is below `least`."""
    lowest = _PITCHES
    highest = -_PITCHES
    for member in pattern:
        lowest = min(lowest, _pitch(points[member]))
        highest = max(highest, _pitch(points[member]))
    inside = 0
    for here in range(pattern[0], pattern[-1] + 1):
        if lowest <= _pitch(points[here]) <= highest:
            inside += 1
            if len(pattern) / inside < least:
                break
    width = _time(points[pattern[-1]]) - _time(points[pattern[0]])
    return len(pattern) / inside, width, highest - lowest


@compiled(_nrt=False)
def _best_vector(
    points: Ints, table: _VectorTable, members: Ints, starts: Ints, found: Words
) -> int:
    """The number of the vector whose pattern is best, or 0 if no ratio is above 1.

    The last three arguments are working space.
    """
    best = 0
    best_merit = (1.0, np.inf, 0, 0, 0, 0, 0)
    for number in range(1, len(table.counts)):
        best_ratio = best_merit[0]
        size = table.counts[number]
        if size <= best_ratio:  # a pattern's ratio is less than its size
            continue
        pattern = members[: _list_members(table.origins[number], members)]
        at_most = _find_starts(table, pattern, found, best_ratio)
        if at_most < best_ratio:
            continue
        least_compactness = best_merit[1] if at_most == best_ratio else 0.0
        compactness, width, height = _box(points, pattern, least_compactness)
        if compactness < least_compactness:
            continue
        occurrences = starts[: _list_members(found, starts)]
        coverage = _cover(points, pattern, occurrences, found)
        ratio = coverage / (size + len(occurrences) - 1)
        area = width * height
        merit = (ratio, compactness, coverage, size, -width, -area, -table.vectors[number])
        if merit > best_merit:
            best = number
            best_merit = merit
    return best


@compiled()
def _remove(table: _VectorTable, is_left: Bools, point: int) -> None:
    """Take a point, and its vectors to and from the points that are left, out of the table."""
    numbers, _, origins, counts = table
    is_left[point] = False
    for other in range(len(is_left)):
        if is_left[other]:
            origin = min(point, other)
            number = numbers[origin, max(point, other)]
            origins[number, origin >> 6] &= ~_bit(origin)
            counts[number] -= 1


@compiled()
def _encode(points: Ints) -> _Encoding:
    """COSIATEC: choose the best pattern, remove the points that it covers, and repeat."""
    size = len(points)
    table = _vector_table(points)
    patterns = np.zeros(size, dtype=np.int64)
    is_listed = np.zeros(size, dtype=np.bool_)
    is_start = np.zeros(size, dtype=np.bool_)
    is_left = np.ones(size, dtype=np.bool_)
    members = np.empty(size, dtype=np.int64)
    starts = np.empty(size, dtype=np.int64)
    found = np.empty(table.origins.shape[1], dtype=np.uint64)

    for turn in range(1, size):
        best = _best_vector(points, table, members, starts, found)
        if best == 0:
            break
        pattern = members[: _list_members(table.origins[best], members)]
        _find_starts(table, pattern, found, 0.0)
        occurrences = starts[: _list_members(found, starts)]
        for point in pattern:
            is_listed[point] = True
        for point in occurrences:
            is_start[point] = True
        _cover(points, pattern, occurrences, found)
        for point in members[: _list_members(found, members)]:
            patterns[point] = turn
            _remove(table, is_left, point)
    return _Encoding(patterns, is_listed, is_start)


@compiled()
def _size(encoding: _Encoding) -> int:
    """The points and vectors that are written. A pattern's own occurrence needs no vector."""
    patterns, is_listed, is_start = encoding
    written = 0
    last_pattern = 0
    for point in range(len(patterns)):
        written += int(patterns[point] == 0 or is_listed[point]) + int(is_start[point])
        last_pattern = max(last_pattern, patterns[point])
    return written - last_pattern


@compiled()
def _comes_first(x: Ints, y: Ints) -> bool:
    """Whether x has fewer points than y, or else the smaller point where the two first differ."""
    if len(x) != len(y):
        return len(x) < len(y)
    for point in range(len(x)):
        if x[point] != y[point]:
            return x[point] < y[point]
    return True


@compiled()
def _joined(x: Ints, y: Ints) -> Ints:
    """Both melodies' points, with a silence between them that is longer than either."""
    if len(y) == 0:
        return x
    if not _comes_first(x, y):
        x, y = y, x
    silence = max(_time(x[-1]), _time(y[-1])) + 1
    points = np.empty(len(x) + len(y), dtype=np.int64)
    for point in range(len(x)):
        points[point] = x[point]
    for point in range(len(y)):
        points[len(x) + point] = y[point] + _PITCHES * (_time(x[-1]) + silence)
    return points


@compiled()
def _joint_sizes(xs: Sequences, ys: Sequences, i: Ints, j: Ints) -> Floats:
    sizes = np.empty(len(i))
    for k in range(len(i)):
        sizes[k] = _size(_encode(_joined(sequence_at(xs, i[k]), sequence_at(ys, j[k]))))
    return sizes


def _occurrences(points: Ints, encoding: _Encoding) -> Iterator[tuple[int, int, Ints]]:
    """Each pattern's number, and each occurrence's number and points. Left-over points are last."""
    for pattern in range(1, encoding.patterns.max() + 1):
        is_covered = encoding.patterns == pattern
        listed = points[is_covered & encoding.is_listed]
        for occurrence, start in enumerate(points[is_covered & encoding.is_start], 1):
            yield pattern, occurrence, np.searchsorted(points, listed - listed[0] + start)
    yield 0, 1, np.flatnonzero(encoding.patterns == 0)


class Cosiatec(Measure):
    """The normalised compression distance, by Meredith's (2014) compressor of point sets.

    A note is a point: its onset and its pitch. For each vector, SIA finds the *maximal
    translatable pattern*: all the points that the vector moves onto other points. They need not be
    consecutive. SIATEC finds every occurrence of each such pattern. These can be written as the
    pattern's points, and one vector for each further occurrence. The *compression ratio* is the
    number of points that they cover, over the number of points and vectors written. COSIATEC takes
    the pattern with the highest ratio, removes the points that it covers, and starts again.

    The formula is that of `FileCompressor`. These are melsim's choices:

    - C is the number of points and vectors. Once no ratio is above 1, each point left counts 1.
    - Of patterns with equal ratios, the most compact wins. That is the one with the largest share
      of all the notes in its bounding box. Further ties go to the larger coverage, the larger
      pattern, the narrower box, the smaller box, and the earlier or lower vector.
    - A vector is kept even if other occurrences cover all its points.
    - Both melodies are moved to start on one pitch, with a silence between them longer than either.
    - The melody with fewer notes comes first. With equally many, the notes decide.

    So it is symmetric. It runs from about 0 to about 1, and a melody is at some distance from
    itself. It ignores a delay. One note is enough, and it takes at most 1,000.

    Parameters
    ----------
    diatonic : bool, default True
        Whether pitch is the position on the staff, so that a sequence within a key is an exact
        repeat. A melody without a spelling is spelt by its key. If False, pitch is in semitones,
        and the measure ignores transposition.
    rhythm : bool, default True
        Whether time is the onset. If False, it is the note's number, and the measure ignores tempo.

    Examples
    --------
    Five points and one vector write both copies of this melody.

    >>> x = Melody([60, 62, 67, 65, 60], [0, 1, 3, 3.5, 6], key="C")
    >>> Cosiatec()(x, x.transpose(7))
    0.2
    """

    symmetric = True
    length_limit = 1000
    block_size = 64

    def __init__(self, *, diatonic: bool = True, rhythm: bool = True) -> None:
        self.diatonic = diatonic
        self.rhythm = rhythm
        time = "onset" if rhythm else "note number"
        pitch = "staff position" if diatonic else "pitch"
        self.name = f"NCD by COSIATEC ({time}, {pitch})"
        self.invariances = frozenset({"delay"})
        if not diatonic:
            self.invariances |= {"transposition"}
        if not rhythm:
            self.invariances |= {"tempo"}

    def _points(self, melodies: Sequence[Melody]) -> Sequences:
        """Each melody's points, with its first at 0."""
        notes = NoteColumns(melodies)
        pitches = notes["staff_position" if self.diatonic else "pitch"].astype(np.int64)
        times = notes.positions
        if self.rhythm:
            times = np.concatenate([melody.onset_ticks for melody in melodies])
        points = times * _PITCHES + pitches
        return Sequences(points - notes.for_each_note(points[notes.starts[:-1]]), notes.starts)

    def prepare(self, melodies: Sequence[Melody]) -> Points:
        points = self._points(melodies)
        nothing = Sequences.of([points.values[:0]])
        each = np.arange(len(melodies))
        return Points(points, over_pairs(_joint_sizes, points, nothing, each, np.zeros_like(each)))

    def compare(self, xs: Points, ys: Points, i: Ints, j: Ints) -> Floats:
        return ncd(xs.sizes[i], ys.sizes[j], over_pairs(_joint_sizes, xs.points, ys.points, i, j))

    def explain(self, x: Melody, y: Melody) -> pd.DataFrame:
        """Show the patterns that write two melodies together, and their occurrences.

        Parameters
        ----------
        x, y : Melody
            The two melodies.

        Returns
        -------
        DataFrame
            A row for each note of each occurrence. The ``pattern`` counts from 1, in the order
            chosen, and is 0 for the notes left over. Its ``occurrence`` counts from 1. The
            ``melody`` is "x" or "y", and its ``note`` counts from 0. Then come the note's ``pitch``
            and ``onset``. The ``cost`` sums to the joint size: it is 1 for each note of a first
            occurrence, and for the first note of any other. Occurrences may share notes.
            ``attrs["sizes"]`` holds the sizes of "x", "y" and "both".

        Examples
        --------
        >>> x = Melody([60, 62, 67], [0, 1, 3], key="C")
        >>> table = Cosiatec().explain(x, x.transpose(7))
        >>> table[["pattern", "occurrence", "melody", "note", "cost"]]
           pattern  occurrence melody  note  cost
        0        1           1      x     0     1
        1        1           1      x     1     1
        2        1           1      x     2     1
        3        1           2      y     0     1
        4        1           2      y     1     0
        5        1           2      y     2     0
        """
        prepared = self.prepare(self.checked([x, y]))
        x_points, y_points = prepared.points.split()
        notes = [
            (name, note, melody.pitches[note], melody.onsets[note])
            for name, melody in (("x", x), ("y", y))
            for note in range(len(melody))
        ]
        if not _comes_first(x_points, y_points):
            notes = notes[len(x) :] + notes[: len(x)]
        points = _joined(x_points, y_points)
        encoding = _encode(points)
        rows = [
            (pattern, occurrence, *notes[point], int(occurrence == 1 or place == 0))
            for pattern, occurrence, members in _occurrences(points, encoding)
            for place, point in enumerate(members)
        ]
        columns = ["pattern", "occurrence", "melody", "note", "pitch", "onset", "cost"]
        table = pd.DataFrame(rows, columns=columns)
        x_size, y_size = map(int, prepared.sizes)
        sizes = {"x": x_size, "y": y_size, "both": _size(encoding)}
        table.attrs = {"measure": self.name, "sizes": sizes}
        return table
