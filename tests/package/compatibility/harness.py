"""What these tests share. run.sh puts the installed hone and the built examples on the PATH."""

import contextlib
import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = Any

RELEASED = Path(__file__).resolve().parents[2] / "released"
EXAMPLES = RELEASED / "examples"
FORMATS = RELEASED / "formats"


def run(command: str, *more: str | Path, status: int = 0) -> str:
    """Runs the words of `command` and then `more`, and returns what they print."""
    words = [*command.split(), *map(str, more)]
    finished = subprocess.run(words, capture_output=True, text=True)
    if finished.returncode != status:
        raise AssertionError(
            f"{' '.join(words)}: expected status {status}, got {finished.returncode}\n"
            f"{finished.stdout}{finished.stderr}"
        )
    return finished.stdout


def run_json(command: str, *more: str | Path, status: int = 0) -> Json:
    return json.loads(run(command, *more, "--json", status=status))


def load(path: str | Path) -> Json:
    return json.loads(Path(path).read_text())


def store(path: str, document: Json) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document))


def as_options(problem: dict[str, Json]) -> list[str]:
    return [f"--{name}={str(value).lower()}" for name, value in problem.items()]


class Case(unittest.TestCase):
    """Runs each test in an empty folder."""

    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))

    def assert_holds(self, found: Json, wanted: Json, where: str = "") -> None:
        """Checks for equality, except that an object in `found` may have more keys."""
        if isinstance(wanted, dict):
            self.assertIsInstance(found, dict, where)
            for key, value in wanted.items():
                self.assertIn(key, found, where)
                self.assert_holds(found[key], value, f"{where}/{key}")
        elif isinstance(wanted, list):
            self.assertEqual(len(found), len(wanted), where)
            for index, value in enumerate(wanted):
                self.assert_holds(found[index], value, f"{where}/{index}")
        else:
            self.assertEqual(found, wanted, where)

    def assert_looked_up(self, command: str, entry: Json, *more: str | Path) -> None:
        """Checks that `emit` finds an entry's winner, which new generated code makes stale."""
        found = run_json(command, *as_options(entry["problem"]), "--target=cuda", *more)
        self.assertIn(found["match"], ["exact", "stale"])
        self.assert_holds(found["config"], entry["best"]["config"])
