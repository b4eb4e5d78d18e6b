"""What the release stored opens whole."""

import csv
import json
import shutil
from pathlib import Path

from harness import FORMATS, Case, Json, load, run, run_json

H100_FILE = "cuda-nvidia-h100-80gb-hbm3-sm90-132cu.json"
JOURNALS = ["journal-v1.jsonl", "journal-v1-details.jsonl"]
BENCH_FILES = ["bench-v1.json", "bench-v1.csv"]


def copy_sample(name: str, path: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(FORMATS / name, path)


def records(journal: str | Path) -> list[Json]:
    """The lines after the first, in an order that does not depend on the file's."""
    lines = [json.loads(line) for line in Path(journal).read_text().splitlines()[1:]]
    return sorted(lines, key=lambda line: (line["kind"], line.get("fingerprint")))


class TunedConfigs(Case):
    def test_a_lookup_finds_the_best_and_the_general_config(self) -> None:
        copy_sample("tuned-configs-v1.json", f"tuned_configs/gemv/{H100_FILE}")
        [entry] = load(FORMATS / "tuned-configs-v1.json")["entries"]
        self.assert_looked_up("hone emit gemv", entry)
        near = run_json("hone emit gemv --rows 850 --cols 931 --target cuda")
        self.assert_holds(near["config"], entry["general"]["config"])

    def test_a_merge_loses_nothing(self) -> None:
        for name in ["tuned-configs-v1.json", "tuned-configs-v1-terms.json"]:
            with self.subTest(name):
                sample = load(FORMATS / name)
                copy_sample(name, f"{name}.in/{sample['workload']}/device.json")
                run(f"hone merge {name}.in --output {name}.out")
                [merged] = map(load, Path(f"{name}.out").glob("*/*.json"))
                self.assert_holds(merged, sample | {"version": merged["version"]})


class Journals(Case):
    def test_a_merge_loses_nothing(self) -> None:
        for name in JOURNALS:
            with self.subTest(name):
                run(f"hone merge --output {name}", FORMATS / name)
                self.assert_holds(records(name), records(FORMATS / name))

    def test_an_export_has_each_trial(self) -> None:
        for name in JOURNALS:
            with self.subTest(name):
                run(f"hone export --format csv --output {name}.csv", FORMATS / name)
                rows = list(csv.DictReader(Path(f"{name}.csv").read_text().splitlines()))
                lines = map(json.loads, (FORMATS / name).read_text().splitlines())
                columns = ["status", "time_us", "spread_us", "repeats", "registers", "message"]
                wanted = [
                    {key: str(value).lower() for key, value in line["config"].items()}
                    | {key: str(line.get(key, "")) for key in columns}
                    for line in lines
                    if line.get("kind") == "trial"
                ]
                self.assert_holds(rows, wanted)

    def test_a_report_has_the_winner_of_the_final(self) -> None:
        report = run_json("hone report --output page.html", FORMATS / "journal-v1-details.jsonl")
        best = {"config": {"lanes": 32, "chunk": 3}, "time_us": 16.48}
        self.assert_holds(report["tunings"], [{"workload": "gemv", "trials": 1, "best": best}])


class Problems(Case):
    def test_each_recorded_problem_is_tuned(self) -> None:
        tuned = run_json("hone tune --budget 1 --problems", FORMATS / "problems-v1.json")
        wanted = [
            {"workload": each["workload"], "problem": each["problem"], "skipped": False}
            for each in load(FORMATS / "problems-v1.json")["problems"]
        ]
        self.assert_holds(tuned["results"], wanted)


class BenchResults(Case):
    def test_each_label_has_its_time(self) -> None:
        times = {"3f2a9c1b7d04": 4.928, "=tiled": 5.312, "broken": None}
        wanted = {
            "columns": ["gemv type=f32 rows=851 cols=933 stride=933 transpose=false"],
            "rows": [{"label": label, "time_us": [time]} for label, time in times.items()],
        }
        for name in BENCH_FILES:
            with self.subTest(name):
                self.assert_holds(run_json("hone bench --pivot --results", FORMATS / name), wanted)

    def test_a_comparison_finds_the_slowdown_and_the_failure(self) -> None:
        before = {"time_us": 4.928, "error_us": 0.009}
        for name in BENCH_FILES:
            for label, verdict in {"=tiled": "slower", "broken": "failed"}.items():
                with self.subTest(name, label=label):
                    command = f"hone compare 3f2a9c1b7d04 {label} --results"
                    changes = run_json(command, FORMATS / name, status=1)["changes"]
                    self.assert_holds(changes, [{"before": before, "verdict": verdict}])

    def test_a_new_row_keeps_the_stored_ones(self) -> None:
        command = "hone bench gemv --rows 20 --cols 30 --rounds 1 --repeats 2 --label new --results"
        for name in BENCH_FILES:
            copy_sample(name, name)
            run(command, name)
        self.assert_holds(
            load("bench-v1.json")["rows"][:-1], load(FORMATS / "bench-v1.json")["rows"]
        )
        after, before = (
            list(csv.DictReader((folder / "bench-v1.csv").read_text().splitlines()))
            for folder in [Path(), FORMATS]
        )
        self.assert_holds(after[:-1], before)


class Checkpoints(Case):
    def test_a_run_resumes_and_reaches_the_right_residue(self) -> None:
        copy_sample("prp-v1.checkpoint", "state")
        result = run_json("hone run prp --exponent 521 --iters 150 --checkpoint state")["result"]
        residue = pow(3, 2**150, 2**521 - 1)
        self.assert_holds(result, {"resumed_from": 100, "res64": f"{residue % 2**64:016x}"})
