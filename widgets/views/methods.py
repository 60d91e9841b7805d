"""Methods paragraphs, written from the data that was analysed, with their references."""

import statistics
from importlib import metadata

import melsim_core as ms
from melsim_core.evaluation import RatingStudy
from melsim_core.evaluation.order import is_testable
from melsim_core.evaluation.screening import RULES
from melsim_core.listening.results import ClassResults
from melsim_core.rankings import RankingStudy
from melsim_core.relatives.kinship import FEW, MOST_EXACT, NEIGHBOURS, chance_strength

from .base import View, stack
from .text import counted, strong, text

_MARSDEN, _PEARCE = "Marsden (2012)", "Pearce and Müllensiefen (2017)"
_FRIELER, _TYPKE = "Müllensiefen and Frieler (2004)", "Typke et al. (2005)"
_NOISY_COPY = (
    "NoisyCopy, melsim’s own probabilistic model of one tune as an inexact copy of another"
)
_REFERENCES = {
    _MARSDEN: "Marsden, A. (2012). Interrogating melodic similarity: a definitive phenomenon or "
    "the product of interpretation? Journal of New Music Research, 41(4).",
    _FRIELER: "Müllensiefen, D., & Frieler, K. (2004). Cognitive adequacy in the measurement of "
    "melodic similarity: algorithmic vs. human judgments. Computing in Musicology, 13, 147–176.",
    _PEARCE: "Pearce, M., & Müllensiefen, D. (2017). Compression-based modelling of musical "
    "similarity perception. Journal of New Music Research, 46(2), 135–155.",
    _TYPKE: "Typke, R., den Hoed, M., de Nooijer, J., Wiering, F., & Veltkamp, R. C. (2005). A "
    "ground truth for half a million musical incipits. Journal of Digital Information Management, "
    "3(1), 34–39.",
}


def methods(*paragraphs: str) -> View:
    """Paragraphs from the functions below, and then the references that they cite."""
    words = " ".join(paragraphs)
    cited = [text(entry) for citation, entry in _REFERENCES.items() if citation in words]
    version = f"All analyses were run in melsim {metadata.version('melsim')}."
    body = stack(
        *map(text, paragraphs), text(version), *[text(strong("References"))] * bool(cited), *cited
    )
    return View(f'<div class="melsim-methods">{body.html}</div>')


def reading_methods(tunes: ms.Collection, dataset: str | None = None) -> str:
    """What was read, and how; with the credit and licence, if the tunes are a `dataset`."""
    credit = ""
    if dataset:
        entry = ms.datasets.catalogue().loc[dataset]
        licence = entry["licence"].rstrip(".")
        credit = f" The data set is {dataset}: {entry['credit']}. Licence: {licence}."
    lengths = [len(tune) for tune in tunes]
    span = f"{min(lengths):,} to {max(lengths):,} notes (median {statistics.median(lengths):g})"
    skipped = int((tunes.notices["kind"] == "skipped").sum())
    return (
        f"The material was {counted(len(tunes), 'melody', 'melodies')} of "
        f"{span if len(set(lengths)) > 1 else counted(lengths[0], 'note')}. "
        + f"A further {counted(skipped, 'file or tune', 'files or tunes')} could not be read. "
        * bool(skipped)
        + "Each melody was read as a single line of notes: tied notes were merged, grace notes "
        "and ornaments left out, and of a chord the top note kept." + credit
    )


def collection_methods(tunes: ms.Collection) -> str:
    """How pairs, families and duplicates are found."""
    if len(tunes) < 2:
        return "With one melody there was nothing to compare."
    too_few = f" Families were not sought, since that takes at least {FEW} tunes."
    shortlist = (
        ", sought among the tunes that share most rare figures with it and among its relatives’ "
        "relatives"
    ) * (len(tunes) > MOST_EXACT)
    families = (
        f" To find families, each tune was linked to up to {NEIGHBOURS} nearest neighbours"
        f"{shortlist}. A link’s strength is a robust standard score of how much nearer the two "
        "tunes are than each usually is to others. Groups were joined by average linkage down to "
        "a strength of "
        f"{chance_strength(len(tunes)):g}, which the nearest of so many unrelated tunes seldom "
        "reaches. This assumes that most pairs are unrelated, and likeness alone does not show "
        "common descent."
    )
    return (
        f"Melodies were compared by {_NOISY_COPY}. It ignores key, tempo and starting time."
        f"{families if len(tunes) >= FEW else too_few} Duplicates were found by the edit "
        "distance between sequences of intervals, divided by the longer length."
    )


def retrieval_methods(truth: ms.Families | ms.Groups) -> str:
    """How searches are scored against known relatives."""
    if isinstance(truth, ms.Families):
        scoring = (
            f"Known families came from {truth.source}: {truth.families.count():,} tunes in "
            f"{counted(truth.families.nunique(), 'family', 'families')}. Each tune with a "
            "relative was used in turn as the query, and left out of its own results. Measures "
            "were scored by mean average precision, and by how often the nearest tune was a "
            "relative."
        )
    else:
        scoring = (
            f"Ordered groups of relatives, in the manner of {_TYPKE}, came from {truth.source}. "
            "Searches were scored by average dynamic recall (ADR), normalised recall at group "
            "boundaries (NRGB), average precision (AP) and precision at N documents (PND)."
        )
    return (
        f"{scoring} Intervals are 95% percentile intervals from 1,000 bootstrap resamples of the "
        f"{truth.unit}, the same for every measure. d3 is the compression distance of {_PEARCE}, "
        f"and opti3 the hybrid measure of {_FRIELER}."
    )


def _screening(study: RatingStudy) -> str:
    found = study.screening
    if found is None:
        return "Only mean ratings were given, so raters could not be screened or compared."
    averaged = "Ratings were averaged within and then across raters."
    if study.rule == "none" or not found[["identical", "repeated"]].to_numpy().any():
        return f"There were no identical or repeated pairs by which to screen raters. {averaged}"
    return (
        f"Following {_PEARCE}, raters were screened by asking for {RULES[found.attrs['rule']]}; "
        f"{found['passed'].sum():,} of {len(found):,} passed"
        f"{', too few, so all were used' * bool(found['passed'].sum() < 2)}. {averaged}"
    )


def rating_methods(study: RatingStudy) -> str:
    """How measures are fitted to ratings."""
    ratings = study.everyone.table["rating"]
    order = (
        " Pairs heard in both orders were tested for a general order effect and for effects "
        "specific to each pair, with a correction for making both tests."
    )
    return (
        f"The data were {study.description}: {study.summary}, with values from {ratings.min():.3g} "
        f"to {ratings.max():.3g}. {_screening(study)} Each pair was scored as the distance of the "
        "second melody given the first, and distances were correlated with mean ratings; "
        "compression distances were first logged. Intervals are 95% percentile intervals from "
        f"1,000 bootstrap resamples of the pairs (seed {study.seed}), the same for every measure. "
        f"The measures include opti3, of {_FRIELER}. Compression distances follow {_PEARCE}: a "
        "PPM* model trained on one melody codes the other. All 63 combinations of six viewpoints "
        "were fitted under four distances. Since the best of so many fits is flattered, the choice "
        "was cross-validated in ten folds, 20 times over. The best measure’s own correlation is "
        "not so corrected." + order * is_testable(study.ratings)
    )


def ranking_methods(study: RankingStudy) -> str:
    """How rankings are tested for effects between candidates."""
    words = (
        f"The data were {study.description}{' (simulated)' * study.is_simulated}, by "
        f"{counted(study.judge_count, 'judge')} for "
        f"{counted(len(study), 'query', 'queries')}. Independence was tested by the Monte Carlo "
        f"method of {_MARSDEN}. Sets of rankings were drawn from his proportion-gamma model, which "
        "treats each candidate alone. A pair of candidates was extreme if its statistic lay "
        "outside the 5th to 95th percentiles of those sets, and the number of extreme pairs was "
        "compared with that in a second run of sets. This test also responds to any other way in "
        "which the model misfits, so a small p does not by itself show influence between "
        "candidates."
    )
    if study.melodies is None:
        return f"{words} Without the melodies, tests that use their distances could not be made."
    context = (
        " The context test asks whether a candidate’s chance of being put above another changes "
        "when a look-alike is dealt with it."
    )
    return (
        f"{words} Distances between candidates were measured by {_NOISY_COPY}. The co-movement "
        "test correlates them with how far two candidates’ ranks vary together over judges, "
        "against permutations of the melodies among candidates of similar mean rank."
        + context
        * any(rankings.is_dealt for rankings in study)
    )


def class_methods(results: ClassResults) -> str:
    """How a listening study was run and analysed."""
    done = [
        f"The screening rules and the compression distances are those of {_PEARCE}, and opti3 is "
        f"the hybrid measure of {_FRIELER}.",
        "Order effects were tested in general and pair by pair, with a correction for making both "
        "tests." * bool(results.order),
        f"The effect of familiarity tests a prediction of {_MARSDEN}; chance decided which melody "
        "of a pair each listener learnt." * bool(results.familiarity),
        "Rankings were tested for effects between candidates by permutation, with distances by "
        f"{_NOISY_COPY}." * bool(results.rankings),
        "Tests of different questions are not corrected for one another.",
    ]
    return " ".join(filter(None, [results.description, *done]))
