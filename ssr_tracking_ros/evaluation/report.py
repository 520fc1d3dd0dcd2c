"""The standings as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import io
from itertools import cycle

import jinja2
import numpy as np
from matplotlib.figure import Figure

from .failures import FOUND_COLOUR, TRUE_COLOUR, thumbnails
from .figures import plain_text, save, tidy
from .scores import DISTANCE_THRESHOLDS, OVERLAP_THRESHOLDS, PRECISION_DISTANCE, RULES
from .standings import Standings, Table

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
  th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #dde1e6; }
  th:first-child { text-align: left; padding-left: 0; }
  tbody th { font-weight: normal; }
  .best { font-weight: bold; }
  .failures { background: #fff4e5; padding: .1rem 1rem; }
  img { width: 100%; max-width: 30rem; margin-top: 1.5rem; }
  .gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); gap: 1rem; }
  figure { margin: 0; font-size: .9rem; overflow-wrap: anywhere; }
  figure img { margin: 0; display: block; border-radius: 4px; }
  .key { display: inline-block; width: .7em; height: .7em; border: 2px solid; }
  h3 { font-size: 1rem; overflow-wrap: anywhere; }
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
{% for note in notes %}<div class="failures"><p>{{ note }}</p></div>{% endfor %}
{% macro show(table, compares=false) %}
{% if table.rows %}
<section>
<h2>{{ table.title }}</h2>
<table>
<thead><tr>{% for name in table.header %}<th scope="col">{{ name }}</th>{% endfor %}</tr></thead>
<tbody>
{% for row in table.rows %}
<tr><th scope="row">{{ row[0] }}</th>{% for cell in row[1:] %}
<td{% if compares and row | length > 2 and cell == row[1:] | max %} class="best"{% endif %}>{{ cell }}</td>
{% endfor %}</tr>
{% endfor %}
</tbody>
</table>
</section>
{% endif %}
{% endmacro %}
{{ show(standings.overall()) }}
{{ show(standings.by_identity()) }}
{% for name, plot in plots.items() %}<img alt="{{ name }}" src="data:image/svg+xml;base64,{{ plot }}">{% endfor %}
{{ show(settings) }}
{% if worst %}
<h2>The worst failures</h2>
<p><span class="key" style="color: rgb{{ true_colour }}"></span> the true box &ensp;
<span class="key" style="color: rgb{{ found_colour }}"></span> the tracker's</p>
{% for name, entries in worst.items() %}
<h3>{{ name }}</h3>
<div class="gallery">
{% for failure, picture in entries %}
<figure><img alt="Frame {{ failure.shown }} of {{ failure.sequence.name }}" src="data:image/jpeg;base64,{{ picture }}">
<figcaption><b>{{ failure.sequence.name }}</b>: {{ failure.kind }},
{% if failure.first == failure.last %}frame {{ failure.first }}
{% else %}frames {{ failure.first }}–{{ failure.last }} ({{ failure.shown }} shown){% endif %}</figcaption></figure>
{% endfor %}
</div>
{% endfor %}
{% endif %}
{{ show(standings.by_attribute(), true) }}
{{ show(standings.by_sequence(), true) }}
<h2>The figures</h2>
<dl>
<dt>AUC</dt><dd>The mean of the success plot, over frames with the target in view, whatever the status.</dd>
<dt>Precision</dt><dd>The share of those frames whose centre is within {{ distance }} pixels of the true one.</dd>
<dt>F-score</dt><dd>The long-term score. It falls both for missing the target and for claiming one that is absent.</dd>
<dt>Held</dt><dd>The share of frames in view that are TRACKING, with an overlap of {{ rules.held }} or more.</dd>
<dt>Wrong lock</dt><dd>The share of frames in view that are TRACKING, with an overlap under {{ rules.wrong }}.</dd>
<dt>False lock</dt><dd>The share of frames with the target absent or hidden that are TRACKING.</dd>
<dt>Regained</dt><dd>The share of returns after which, from {{ rules.grace }} frames on, the target is held in
{{ (rules.regained * rules.window) | int }} of {{ rules.window }} frames.</dd>
<dt>Missed</dt><dd>Frames in view that are not TRACKING.</dd>
{% if "mask IoU" in standings.overall().header %}
<dt>Mask IoU</dt><dd>The mean overlap of the mask, or of the filled box where the tracker gives none.</dd>
{% endif %}
{% if standings.by_identity().rows %}
<dt>IDF1, MOTA, switches</dt><dd>The usual scores for several targets, of TRACKING boxes at an overlap of 0.5.</dd>
<dt>Kept</dt><dd>The share of targets that are still held in their last frames in view.</dd>
{% endif %}
<dt>Frames/s</dt><dd>For one target, without decoding and initialisation, on the machine that made the run.</dd>
</dl>
</body>
</html>
"""


def report_page(title: str, standings: Standings, settings: Table, notes: list[str], failures: list[str]) -> str:
    pictures = thumbnails(failure for own in standings.failures.values() for failure in own)
    distinct = {digest: name for name, digest in reversed(standings.digests.items())}.values()
    worst = {
        name: [(each, base64.b64encode(pictures[id(each)]).decode()) for each in own if id(each) in pictures]
        for name in standings.scores
        if (own := standings.failures[name]) and name in distinct
    }
    means = standings.means()
    success = {f"{name} [{mean.auc:.3f}]": mean.success for name, mean in means.items()}
    precision = {f"{name} [{mean.precision:.3f}]": mean.closeness for name, mean in means.items()}
    return jinja2.Template(_PAGE, autoescape=True, trim_blocks=True).render(
        title=title,
        sequences=len(standings.sequences),
        frames=f"{sum(len(sequence.frames) for sequence in standings.sequences):,}",
        failures=failures,
        standings=standings,
        settings=settings,
        notes=notes,
        worst=worst,
        true_colour=TRUE_COLOUR[::-1],
        found_colour=FOUND_COLOUR[::-1],
        rules=RULES,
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
