"""The three plots, as SVG text."""

import io
import textwrap
from collections.abc import Callable
from typing import Any

from adversarial_validator.commands.bench.report.study import Arm, Study
from adversarial_validator.extras import require
from adversarial_validator.reports.text import printable
from adversarial_validator.sampling import grouped

MAX_FUNCTIONS = 40
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_STYLE = {
    "svg.hashsalt": "advval",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plots(study: Study) -> dict[str, str]:
    drawings: dict[str, Callable[[Study, Any], None]] = {
        "fix-rate": _fix_rate,
        "coverage-by-round": _coverage_by_round,
        "fixes-against-tokens": _fixes_against_tokens,
    }
    return {name: _svg(study, draw) for name, draw in drawings.items()}


def _svg(study: Study, draw: Callable[[Study, Any], None]) -> str:
    with require("matplotlib").rc_context(_STYLE):
        figure = require("matplotlib.figure").Figure(figsize=(8, 4), layout="constrained")
        axes = figure.subplots()
        draw(study, axes)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower center", ncols=2, frameon=False)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()[text.getvalue().index("<svg") :]


def _line_style(study: Study, arm: Arm) -> dict[str, str]:
    colour = _COLOURS[list(study.setups).index(arm.setup) % len(_COLOURS)]
    return {"color": colour, "label": printable(arm.label)}


def _marker(arm: Arm) -> dict[str, object]:
    """Choose a ring or a cross, which both stay visible when they coincide."""
    return {"marker": "o", "mfc": "none", "ms": 11} if arm.guided else {"marker": "x"}


def _fix_rate(study: Study, axes: Any) -> None:
    """Draw a grid for each suite, as bars of 0% cannot be seen and dots of 100% overlap."""
    figure = axes.figure
    figure.suptitle("Runs that fixed the bug, by function and condition")
    by_suite = grouped(study.rows, lambda row: row.setup.suite)
    suites = [Study(rows) for rows in by_suite.values()]
    axes.remove()
    panels = figure.subplots(len(suites), squeeze=False)[:, 0]
    heights = [1 + _grid(suite, panel) for suite, panel in zip(suites, panels, strict=True)]
    panels[0].get_gridspec().set_height_ratios(heights)
    columns = max(len(suite.arms) for suite in suites)
    figure.set_size_inches(max(8, 2.2 + 0.8 * columns), sum(1.1 + 0.26 * n for n in heights))


def _grid(study: Study, axes: Any) -> int:
    """Draw one suite's grid, and return how many functions it shows."""
    arms = [arm for arm in study.arms if arm.buggy]
    by_case = [grouped(arm.buggy, lambda row: row.case) for arm in arms]
    cases = list(dict.fromkeys(case for groups in by_case for case in groups))
    shown = cases[:MAX_FUNCTIONS]
    shades = require("matplotlib").colormaps["Blues"]
    for x, groups in enumerate(by_case):
        for y, case in enumerate(shown):
            if rows := groups.get(case):
                fixed = sum(row.is_fixed for row in rows)
                axes.barh(y, 0.96, 0.9, x - 0.48, color=shades(0.08 + 0.8 * fixed / len(rows)))
                ink = "white" if fixed > len(rows) / 2 else "black"
                axes.text(x, y, f"{fixed}/{len(rows)}", ha="center", va="center", color=ink)
    axes.set_xticks(range(len(arms)), [_column_label(arm) for arm in arms])
    axes.set_yticks(range(len(shown)), [printable(case) for case in shown])
    axes.invert_yaxis()
    axes.margins(0.01)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(cases) > len(shown):
        axes.set_title(f"The first {len(shown)} of {len(cases)}")
    return len(shown)


def _column_label(arm: Arm) -> str:
    parts = printable(arm.label).split(", ")
    return "\n".join(textwrap.fill(part, 12) for part in parts)


def _coverage_by_round(study: Study, axes: Any) -> None:
    for arm in study.arms:
        if means := arm.coverage_by_round:
            line = "-" if arm.guided else "--"
            axes.plot(means, linestyle=line, **_marker(arm), **_line_style(study, arm))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(
        title="Branch coverage by round",
        xlabel="round (0 is the baseline; a run that has ended keeps its last value)",
        ylabel="mean coverage, %",
        ylim=(-2, 104),
    )


def _fixes_against_tokens(study: Study, axes: Any) -> None:
    for arm in study.arms:
        if point := arm.tokens_and_fixes:
            axes.plot(*point, linestyle="", **_marker(arm), **_line_style(study, arm))
    axes.set_xlim(left=min(0, axes.get_xlim()[0]))
    axes.set(
        title="Fixes against tokens",
        xlabel="median tokens generated on a buggy function",
        ylabel="fixed, %",
        ylim=(-4, 104),
    )
