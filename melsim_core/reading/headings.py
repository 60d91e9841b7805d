"""What people call the columns in a table of judgements. The first name of each is ours."""


def _sides(letter: str, number: int) -> list[str]:
    nouns = ("melody", "tune", "song", "stimulus", "stim", "item", "file", "id", "candidate", "doc")
    return [f"{noun} {mark}" for noun in (*nouns, "input doc", "") for mark in (letter, number)][
        :-1
    ]


FIRST = (
    *("first", "first melody", "first tune", "first id", *_sides("a", 1), "standard", "reference"),
    *("original", "plaintiff", "complaining work", "left", "query", "target"),
)
SECOND = (
    *("second", "second melody", "second tune", "second id", *_sides("b", 2), "variant"),
    *("variante", "comparison", "variation", "defendant", "defending work", "right", "candidate"),
)
THIRD = ("third", "third melody", "third tune", "third id", *_sides("c", 3))
RATER = (
    *(
        noun + ending
        for noun in ("rater", "participant", "subject", "listener", "judge", "worker", "respondent")
        for ending in ("", " id", " number", " no", " code")
    ),
    *("subj", "student", "person"),
)
MEAN = ("mean rating", "mean similarity", "average rating", "average similarity", "mean", "average")
UNLIKENESS = ("dissimilarity", "mean dissimilarity", "distance")
RATING = (
    *("rating", "similarity", "similarity rating", "score", "sim", *MEAN, *UNLIKENESS),
    *("response", "judgement", "judgment", "answer", "value"),
)
PAIR = ("pair", "pair id", "case", "case id", "stimulus", "stimuli id", "item", "column", "trial")
ID = ("id", "melody", "tune", "melody id", "tune id", "song", "file", "file name", "name", "title")
FAMILY = ("family", "tune family", "class", "category", "label", "cluster", "group")
QUERY = ("query", "query id", "input query", "anchor", "target", "reference")
CANDIDATE = ("candidate", "candidate id", "document", "doc", *ID)
GROUP = ("group", "rank")
ODD = ("odd", "odd one out", "odd one", "least similar", "most different")
CHOICE = ("choice", "chosen", "preferred", "preference", "more similar", "answer radio", "answer")

# Counts of each type of error in a variant, and where they fall.
ERRORS = {
    name: (name, f"{name} errors", f"{name} error", f"{name} count", f"n {name}")
    for name in ("rhythm", "interval", "contour", "phrase_order", "modulation")
}
POSITIONS = ("rhythm_position", "interval_position", "contour_position")

# Numbers that often stand beside ratings, and are not ratings.
ASIDE = (
    *("age", "gender", "sex", "time", "timestamp", "date", "duration", "session", "block", "group"),
    *("order", "condition", "transposition", "sd", "std", "se", "n", "count", "raters", "median"),
    *("total", "sum", "min", "max", "rt", "year", "no", "number", "index", "id", *MEAN, *PAIR),
)
