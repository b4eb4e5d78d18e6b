"""verbose and log: a line for each trial."""

import logging
from datetime import datetime
from typing import TextIO

from hone._results import Row, line_of


class TrialLog:
    """With a `level` of INFO or below, the lines go to a file that is named for the kernel."""

    def __init__(self, name: str, level: int | None, verbose: bool) -> None:
        self._name = "".join(letter if letter.isalnum() else "_" for letter in name)
        self._is_logged, self._verbose = bool(level and level <= logging.INFO), verbose
        self._file: TextIO | None = None

    def __enter__(self) -> "TrialLog":
        if self._is_logged:
            self._file = open(
                f"{self._name}{datetime.now():%Y%m%d-%H%M%S}.log", "a", encoding="utf-8"
            )
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def write(self, line: str) -> None:
        if self._file:
            print(line, file=self._file, flush=True)
        if self._verbose:
            from tqdm.auto import tqdm  # It is slow to import.

            tqdm.write(line)

    def add(self, row: Row) -> None:
        if self._file or self._verbose:
            failure = (
                " fails ({error_kind}): {error_message}".format_map(row)
                if "__error__" in row
                else ""
            )
            self.write(line_of(row) + failure)
