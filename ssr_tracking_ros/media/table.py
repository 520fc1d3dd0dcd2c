"""The CSV file of a run. Readers go by column name; later versions only add columns."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from typing import TextIO

from ..engine.result import Result
from .frames import NANOSECONDS, Frame
from .text import spreadsheet_safe

COLUMNS = "frame,stamp,id,x,y,width,height,confidence,status,mdp_state,velocity_x,velocity_y"


class TrackTable:
    """Writes one row for each frame and target."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._rows = file, csv.writer(file, lineterminator="\n")
        self._rows.writerow(COLUMNS.split(","))

    def write(self, frame: Frame, results: Mapping[str, Result]) -> None:
        seconds, nanoseconds = divmod(abs(frame.stamp), NANOSECONDS)
        stamp = f"{'-' * (frame.stamp < 0)}{seconds}.{nanoseconds:09d}"
        for name, result in results.items():
            numbers = [f"{value:.3f}" for value in (*result.box, result.confidence)]
            velocity = ["", ""] if result.velocity is None else [f"{value:.2f}" for value in result.velocity]
            states = [result.status.name, result.mdp_state.name]
            self._rows.writerow([frame.number, stamp, spreadsheet_safe(name), *numbers, *states, *velocity])
        self._file.flush()  # for whatever reads it through a pipe
