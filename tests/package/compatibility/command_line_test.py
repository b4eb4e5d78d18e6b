"""The release's commands, options and JSON keys are all still there. New ones are allowed."""

import json
import re
import subprocess

from harness import FORMATS, RELEASED, Case, Json, load, run, run_json, store


def released(name: str) -> list[tuple[str, set[str]]]:
    """Reads lines of the form `COMMAND: WORD WORD ...`."""
    lines = (RELEASED / "command-line" / name).read_text().splitlines()
    pairs = [line.split(": ") for line in lines if not line.startswith("#")]
    return [(command, set(words.split())) for command, words in pairs]


def options_of(command: str) -> set[str]:
    """The options that the help lists, and `--option=choice` for each of their choices."""
    text = run(command, "--help")
    # An unknown command gets the help of the one above it.
    if f"Usage: {command} " not in text:
        return set()
    options = set()
    for names, value in re.findall(r"^  (-\S+) ?(\S*)", text, re.MULTILINE):
        options |= set(names.split(","))
        if "|" in value:
            name = names.split(",")[0]
            options |= {f"{name}={word}" for word in value.split("|") if not word.isupper()}
    if "--strategy" in options:
        options |= {f"--strategy={each['name']}" for each in run_json("hone list")["strategies"]}
    return options


def paths_in(value: Json, prefix: str = "") -> set[str]:
    """The keys of a document, as in `results[].best.time_us`."""
    if isinstance(value, list):
        return {path for item in value for path in paths_in(item, f"{prefix}[]")}
    if not isinstance(value, dict):
        return set()
    below = {f"{prefix}.{key}".lstrip("."): item for key, item in value.items()}
    return set(below).union(*(paths_in(item, path) for path, item in below.items()))


def keys_of(command: str) -> set[str]:
    words = [word.replace("FORMATS", str(FORMATS)) for word in command.split()]
    return paths_in(json.loads(subprocess.run([*words, "--json"], capture_output=True).stdout))


def store_outdated_configs() -> None:
    """Makes the folder `outdated`, with a stale entry for a device that no machine has."""
    configs = load(FORMATS / "tuned-configs-v1.json")
    configs["device"]["name"] = "Other"
    configs["entries"][0]["best"]["fingerprint"] = "0" * 32
    store("outdated/gemv/cuda-other-sm90-132cu.json", configs)


class CommandLine(Case):
    def test_each_command_keeps_its_options(self) -> None:
        for command, options in released("options.txt"):
            with self.subTest(command):
                self.assertEqual(options - options_of(command), set())

    def test_each_command_keeps_its_json_keys(self) -> None:
        store_outdated_configs()
        for command, keys in released("json-keys.txt"):
            with self.subTest(command):
                self.assertEqual(keys - keys_of(command), set())
