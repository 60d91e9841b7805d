"""Numbers as they are written in a sentence."""


def minus(value: float, places: int = 2) -> str:
    """A number with a proper minus sign.

    >>> minus(-1.5), minus(-0.001)
    ('−1.50', '0.00')
    """
    return f"{value:z.{places}f}".replace("-", "−")


def with_range(value: float, low: float, high: float, places: int = 2) -> str:
    """An estimate and its interval, if it has one.

    >>> with_range(0.4, -0.1, 0.9, 1)
    '0.4 (95% interval −0.1 to 0.9)'
    """
    interval = f" (95% interval {minus(low, places)} to {minus(high, places)})"
    return minus(value, places) + interval * bool(low <= high)


def p_words(p: float) -> str:
    """A p value as psychologists print it.

    >>> p_words(0.0312), p_words(0.0005)
    ('p = .031', 'p < .001')
    """
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".")
