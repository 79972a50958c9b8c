"""Draws a plot as SVG, whose colours are the page's CSS variables, so that dark mode holds."""

import io
import re
import threading
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from pipeline.analysis.figures import Plot, thinned

_SIZES = {"wide": (9.6, 3.9), "narrow": (4.3, 3.4)}
"""In inches. A phone gets its own drawing, since the wide one's text would shrink to nothing."""

# Matplotlib takes only real colours, so each variable has a placeholder until the SVG is written.
_VARIABLES = ["muted", "rule", *(f"series-{number}" for number in range(9))]
_PLACEHOLDERS = {name: f"#0102{index:02x}" for index, name in enumerate(_VARIABLES)}
_FEW_POINTS, _NEIGHBOURS = 130, 19
_STYLE = {
    "svg.fonttype": "none",
    "path.simplify": False,
    "path.snap": False,
    "font.size": 9.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.xmargin": 0.015,
    "axes.formatter.useoffset": False,
    "ytick.left": False,
    "grid.color": _PLACEHOLDERS["rule"],
    **dict.fromkeys(
        ("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _PLACEHOLDERS["muted"]
    ),
}
_settings_lock = threading.Lock()  # Matplotlib's settings are global.


def plot_svg(plot: Plot, size: str) -> Markup:
    """The axes alone. The page writes the legend, so no text of a user's passes through here."""
    import matplotlib.style

    # The salt makes the SVG's ids the same each time, and different in each drawing.
    style = {**_STYLE, "svg.hashsalt": f"{plot.title} {size}"}
    with _settings_lock, matplotlib.style.context(["default", style]):
        svg = _render(plot, _SIZES[size])
    svg = svg[svg.index("<svg") :]
    svg = re.sub(
        r'<metadata>.*?</metadata>|<style.*?</style>|(?<=<g) id="[^"]*"', "", svg, flags=re.S
    )
    svg = re.sub(r' (width|height)="[0-9.]+pt"| xmlns(:xlink)?="[^"]*"', "", svg, count=4)
    svg = re.sub(r"(\.[0-9]{2})[0-9]+(?=[ \"\n,)])", r"\1", svg)
    for name, colour in _PLACEHOLDERS.items():
        svg = svg.replace(colour, f"var(--{name})")
    return Markup(svg)


def _render(plot: Plot, inches: tuple[float, float]) -> str:
    from matplotlib import ticker
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, layout="constrained")
    axes = figure.add_subplot(xlabel=plot.x_label, ylabel=plot.y_label)
    for number, values in enumerate(map(thinned, plot.series.values())):
        colour = _PLACEHOLDERS[f"series-{number}"]
        if plot.is_smoothed:
            # One path of lines with no length is a quarter the size of as many markers.
            x = np.repeat(values.index.to_numpy(float), 3)
            y = np.repeat(values.to_numpy(float), 3)
            y[2::3] = np.nan
            axes.plot(x, y, color=colour, alpha=0.4, linewidth=2, solid_capstyle="round")
            values = _smoothed(values)
        marker = "." if len(values) <= _FEW_POINTS else ""
        axes.plot(values.index, values, color=colour, linewidth=1.6, marker=marker, zorder=3)
    longest = max(len(str(values.index[-1])) for values in plot.series.values())
    ticks = max(2, min(10, int(inches[0] * 9 / (longest + 2))))
    axes.xaxis.set_major_locator(ticker.MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10]))
    if plot.is_share:
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    else:
        is_whole = all(values.dtype.kind == "i" for values in plot.series.values())
        axes.yaxis.set_major_locator(ticker.MaxNLocator(6, integer=is_whole, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.12g}")
        axes.set_ylim(bottom=0)
    text = io.StringIO()
    figure.savefig(text, format="svg", transparent=True)
    return text.getvalue()


def _smoothed(values: "pd.Series[Any]") -> "pd.Series[float]":
    """Twice over, since one running mean jumps as each outlier enters and leaves it."""
    for _ in range(2):
        values = values.rolling(_NEIGHBOURS, center=True, min_periods=1).mean()
    return values
