"""What waits for the backward pass, kept on disk so that memory does not grow with the gap between keyframes."""

from __future__ import annotations

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import cv2

from ...media.errors import InputError
from ...media.frames import Frame

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)


class Spool:
    """Values by frame number and name."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("PRAGMA journal_mode=OFF")
        database.execute("CREATE TABLE spool (frame INTEGER, name TEXT, value BLOB, PRIMARY KEY (frame, name))")

    def put(self, number: int, name: str, value: object) -> None:
        self._database.execute("REPLACE INTO spool VALUES (?, ?, ?)", (number, name, pickle.dumps(value)))

    def get(self, number: int, name: str) -> Any:
        query = "SELECT value FROM spool WHERE frame = ? AND name = ?"
        return pickle.loads(self._database.execute(query, (number, name)).fetchone()[0])

    def put_frame(self, frame: Frame) -> None:
        self.put(frame.number, "frame", frame._replace(image=cv2.imencode(".jpg", frame.image, _JPEG)[1]))

    def get_frame(self, number: int) -> Frame:
        frame = self.get(number, "frame")
        return frame._replace(image=cv2.imdecode(frame.image, cv2.IMREAD_UNCHANGED))

    def forget(self, number: int) -> None:
        self._database.execute("DELETE FROM spool WHERE frame = ?", (number,))


@contextmanager
def open_spool() -> Iterator[Spool]:
    """In SQLite's nameless database, which reuses freed space and leaves no file, even after a kill."""
    try:
        with closing(sqlite3.connect("", isolation_level=None)) as database:
            yield Spool(database)
    except sqlite3.OperationalError as error:
        advice = "name a larger place in TMPDIR, add keyframes, or use --forward-only"
        raise InputError(f"cannot keep the frames between two keyframes: {error}; {advice}") from None
