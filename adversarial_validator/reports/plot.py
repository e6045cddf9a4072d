"""An improvement's metric by step, as SVG. It is written directly, so it needs no extra."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from adversarial_validator.records.improving import Fate, ImproveResult, MetricKind
from adversarial_validator.reports.measures import value_in_words
from adversarial_validator.reports.text import printable

WIDTH, HEIGHT = 760, 420
LEFT, RIGHT, TOP, BOTTOM = 84, 716, 92, 316
UNMEASURED_Y = BOTTOM + 22
MOST_STEP_LABELS = 20
LONGEST_TITLE = 70
LOG_FROM_RATIO = 20
GREEN, GREY, RED, INK, FAINT = "#1a7f37", "#6e7781", "#cf222e", "#1f2328", "#e1e4e8"


def render_plot(result: ImproveResult) -> str:
    """Return the SVG. The result's baseline must have been measured."""
    return "\n".join(_Plot(result).elements()) + "\n"


class _Plot:
    def __init__(self, result: ImproveResult) -> None:
        assert result.baseline is not None
        self._result, self._baseline = result, result.baseline
        values = [result.baseline, *(s.measurement.value for s in result.steps if s.measurement)]
        low, high = min(values), max(values)
        self._is_log = result.metric.kind is MetricKind.SPEED and high > LOG_FROM_RATIO * low > 0
        self._ticks = _decades(low, high) if self._is_log else _round_numbers(min(low, 0), high)
        self._last = max(len(result.steps), 1)

    def elements(self) -> Iterator[str]:
        yield (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
            f'width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="12" role="img">'
        )
        yield f"<title>{_escaped(self._result.reason)}</title>"
        yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
        yield from self._headings()
        yield from self._axes()
        yield from self._versions()
        yield "</svg>"

    def _headings(self) -> Iterator[str]:
        result, metric = self._result, self._result.metric
        title = result.target[-LONGEST_TITLE:]
        yield _text(24, 30, title, "start", INK, 'font-size="16" font-weight="bold"')
        words = f"{metric.name}, {'lower' if metric.lower_is_better else 'higher'} is better"
        if self._is_log:
            words += ", on a log scale"
        if (held := result.held_out) and held.before is not None and held.after is not None:
            old, new = (value_in_words(metric, value) for value in (held.before, held.after))
            words += f". Held out: from {old} to {new}"
        yield _text(24, 50, words, "start", GREY)
        legend = (
            (Fate.ACCEPTED, "original, or accepted"),
            (Fate.NO_GAIN, "no gain"),
            (Fate.DIFFERS, "wrong, failed or refused"),
        )
        for x, (fate, meaning) in zip((LEFT, LEFT + 180, LEFT + 280), legend, strict=True):
            yield _marker(x, HEIGHT - 20, fate, meaning)
            yield _text(x + 12, HEIGHT - 16, meaning, "start", GREY)

    def _axes(self) -> Iterator[str]:
        for tick in self._ticks:
            y = self._y(tick)
            yield f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{FAINT}"/>'
            yield _text(LEFT - 12, y + 4, self._words(tick) if tick else "0", "end", GREY)
        if any(step.measurement is None for step in self._result.steps):
            yield _text(LEFT - 12, UNMEASURED_Y + 4, "no value", "end", GREY)
        for number in range(0, self._last + 1, self._last // MOST_STEP_LABELS + 1):
            yield _text(self._x(number), BOTTOM + 50, str(number), "middle", GREY)
        yield _text(LEFT - 12, BOTTOM + 50, "step", "end", GREY)

    def _versions(self) -> Iterator[str]:
        steps = self._result.steps
        kept = [(0, self._baseline)] + [
            (s.number, s.measurement.value)
            for s in steps
            if s.measurement and s.fate is Fate.ACCEPTED
        ]
        stairs = "".join(f"H{self._x(n):.1f}V{self._y(value):.1f}" for n, value in kept)
        start = f"M{LEFT} {self._y(self._baseline):.1f}"
        yield f'<path d="{start}{stairs}H{RIGHT}" fill="none" stroke="{GREEN}" stroke-width="2"/>'
        yield _marker(LEFT, self._y(self._baseline), Fate.ACCEPTED, "The original.")
        for step in steps:
            y = self._y(step.measurement.value) if step.measurement else UNMEASURED_Y
            yield _marker(self._x(step.number), y, step.fate, step.reason)
        for number, value in dict.fromkeys((kept[0], kept[-1])):
            x, y = self._x(number) + 7, self._y(value) - 9
            anchor = "middle" if number == self._last else "start"
            yield _text(x, y, self._words(value), anchor, GREEN, 'font-weight="bold"')

    def _words(self, value: float) -> str:
        return value_in_words(self._result.metric, value)

    def _x(self, step: int) -> float:
        return LEFT + (RIGHT - LEFT) * step / self._last

    def _y(self, value: float) -> float:
        low, at, high = (
            math.log10(each) if self._is_log else each
            for each in (self._ticks[0], value, self._ticks[-1])
        )
        return BOTTOM - (BOTTOM - TOP) * (at - low) / (high - low)


def _decades(low: float, high: float) -> Sequence[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [10.0**power for power in powers]


def _round_numbers(low: float, high: float) -> Sequence[float]:
    rough = max(high - low, abs(low)) / 5 or 0.2
    unit = 10.0 ** math.floor(math.log10(rough))
    gap = next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= rough * 0.999)
    first = math.floor(low / gap)
    return [gap * n for n in range(first, max(math.ceil(high / gap), first + 1) + 1)]


def _marker(x: float, y: float, fate: Fate, tip: str) -> str:
    title = f"<title>{_escaped(tip)}</title>"
    if fate in (Fate.ACCEPTED, Fate.NO_GAIN, Fate.REPEATED):
        fill, rim = (GREEN, GREEN) if fate is Fate.ACCEPTED else ("white", GREY)
        paint = f'fill="{fill}" stroke="{rim}" stroke-width="1.5"'
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" {paint}>{title}</circle>'
    cross = f"M{x - 4:.1f} {y - 4:.1f}l8 8m0 -8l-8 8"
    return f'<path d="{cross}" stroke="{RED}" stroke-width="2">{title}</path>'


def _text(x: float, y: float, words: str, anchor: str, colour: str, more: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}" {more}>{_escaped(words)}</text>'


def _escaped(text: str) -> str:
    return escape(printable(text))
