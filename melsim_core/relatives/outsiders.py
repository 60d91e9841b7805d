"""Built-in tunes as sure strangers, for a collection that may be nearly all one family."""

import hashlib
import itertools
import warnings

import numpy as np

from melsim_core import datasets
from melsim_core.collection import Collection, evenly_spaced
from melsim_core.errors import MelsimNotice
from melsim_core.measures import Measure
from melsim_core.melody import Melody

OUTSIDERS = 16


def _unlabelled(melody: Melody) -> Melody:
    """A copy without its id and meta. The new id is safe for a measure that caches by id."""
    digest = hashlib.sha256(melody.fingerprint).hexdigest()
    return melody.replace(id=f"unlabelled {digest[:12]}", meta={})


def choose_outsiders(tunes: Collection, measure: Measure) -> list[Melody]:
    """Built-in tunes, cut to lengths that the collection has."""
    examples = [tune for tune in datasets.load("examples") if measure.is_long_enough(tune)]
    chosen = evenly_spaced(Collection(examples), OUTSIDERS)
    lengths = itertools.cycle(len(tune) for tune in evenly_spaced(tunes, OUTSIDERS))
    return [_unlabelled(tune.excerpt(0, min(len(tune), next(lengths)))) for tune in chosen]


def ignores_labels(measure: Measure, tunes: Collection) -> bool:
    """Whether a sample of the tunes are as far apart without their ids and meta as with them.

    A measure that looks tunes up can say nothing true of a tune from outside the collection.
    """
    labelled = list(evenly_spaced(tunes, OUTSIDERS))
    unlabelled = [_unlabelled(tune) for tune in labelled]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MelsimNotice)
        expected = measure.pairs(labelled * 2, labelled + labelled[1:] + labelled[:1])
        found = measure.pairs(unlabelled * 2, unlabelled + unlabelled[1:] + unlabelled[:1])
    return np.allclose(found, expected)
