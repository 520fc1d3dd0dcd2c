"""The standings as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import io
from itertools import cycle

import jinja2
import numpy as np
from matplotlib.figure import Figure

from .figures import plain_text, save, tidy
from .scores import DISTANCE_THRESHOLDS, OVERLAP_THRESHOLDS, PRECISION_DISTANCE
from .standings import Standings

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tracking scores: {{ title }}</title>
<style>
  body { font: 15px/1.5 system-ui, sans-serif; color: #252a33; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
  h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
  h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; }
  section { overflow-x: auto; }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { padding: .25rem .9rem; text-align: right; border-bottom: 1px solid #dde1e6; }
  th:first-child { text-align: left; padding-left: 0; }
  tbody th { font-weight: normal; }
  .best { font-weight: bold; }
  .failures { background: #fff4e5; padding: .1rem 1rem; }
  img { width: 100%; max-width: 30rem; margin-top: 1.5rem; }
  dt { font-weight: bold; }
  dd { margin: 0 0 .5rem; }
</style>
</head>
<body>
<h1>Tracking scores: {{ title }}</h1>
<p>One pass over {{ sequences }} sequence{{ "s" if sequences != 1 }}, {{ frames }} labelled frames.
Each sequence counts once in a mean.</p>
{% if failures %}
<div class="failures"><p>These runs failed, and their sequences are left out for every tracker:</p>
<ul>{% for failure in failures %}<li>{{ failure }}</li>{% endfor %}</ul></div>
{% endif %}
{% for table in tables if table.rows %}
{% set compares = not loop.first and table.header | length > 2 %}
<section>
<h2>{{ table.title }}</h2>
<table>
<thead><tr>{% for name in table.header %}<th scope="col">{{ name }}</th>{% endfor %}</tr></thead>
<tbody>
{% for row in table.rows %}
<tr><th scope="row">{{ row[0] }}</th>{% for cell in row[1:] %}
<td{% if compares and cell == row[1:] | max %} class="best"{% endif %}>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
</table>
</section>
{% if loop.first %}
{% for name, plot in plots.items() %}<img alt="{{ name }}" src="data:image/svg+xml;base64,{{ plot }}">{% endfor %}
{% endif %}
{% endfor %}
<h2>The figures</h2>
<dl>
<dt>AUC</dt><dd>The mean of the success plot, over frames with the target in view, whatever the status.</dd>
<dt>Precision</dt><dd>The share of those frames whose centre is within {{ distance }} pixels of the true one.</dd>
<dt>F-score</dt><dd>The long-term score. It falls both for missing the target and for claiming one that is absent.</dd>
<dt>Frames/s</dt><dd>Without decoding and initialisation, on the machine that made the run and under its load.</dd>
</dl>
</body>
</html>
"""


def report_page(title: str, standings: Standings, failures: list[str]) -> str:
    means = standings.means()
    success = {f"{name} [{mean.auc:.3f}]": mean.success for name, mean in means.items()}
    precision = {f"{name} [{mean.precision:.3f}]": mean.closeness for name, mean in means.items()}
    return jinja2.Template(_PAGE, autoescape=True, trim_blocks=True).render(
        title=title,
        sequences=len(standings.sequences),
        frames=f"{sum(len(sequence.frames) for sequence in standings.sequences):,}",
        failures=failures,
        tables=[standings.overall(), standings.by_attribute(), standings.by_sequence()],
        plots={
            "Success plot": _plot("Success [AUC]", "overlap above", OVERLAP_THRESHOLDS, success),
            "Precision plot": _plot(
                f"Precision [at {PRECISION_DISTANCE} px]", "centre error within (px)", DISTANCE_THRESHOLDS, precision
            ),
        },
        distance=PRECISION_DISTANCE,
    )


def _plot(title: str, across: str, thresholds: np.ndarray, curves: dict[str, np.ndarray]) -> str:
    """An SVG file in base 64."""
    figure = Figure(figsize=(5.2, 4), tight_layout=True)
    axes = figure.add_subplot()
    styles = cycle(("-", "--", "-.", ":"))
    lines = [axes.plot(thresholds, curve, linestyle=style)[0] for curve, style in zip(curves.values(), styles)]
    axes.set(title=title, xlabel=across, ylabel="share of frames", xlim=(0, thresholds[-1]), ylim=(0, 1.02))
    axes.legend(lines, [plain_text(f" {name}") for name in curves], fontsize=9)  # a leading _ would hide a name
    axes.grid(color="0.92")
    tidy(axes)
    picture = io.BytesIO()
    save(figure, picture, ".svg")
    return base64.b64encode(picture.getvalue()).decode()
