"""The release's programs still run, and their tuned configs are still read."""

import os
import shutil
import subprocess
from pathlib import Path

from harness import EXAMPLES, Case, load, run, run_json

CONFIGS = EXAMPLES / "tuned_configs"
FILES = sorted(CONFIGS.glob("*/*.json"))
ENTRIES = [(file.parent.name, entry) for file in FILES for entry in load(file)["entries"]]


class Programs(Case):
    def test_each_prints_its_known_result(self) -> None:
        for program, output in {
            "saxpy": "y[0] = 5\n",
            "smooth": "out[0] = 2\n",
            "opencl_queue": "y = 8 18 28\n",
            "tensor_and_tour": "y[0] = 3.5\nthe shortest tour costs 139\n",
            "own_names": "no name clashes\n",
        }.items():
            with self.subTest(program):
                self.assertEqual(run(program), output)

    def test_the_checker_passes_a_sound_kernel(self) -> None:
        self.assertRegex(run("row_sums_check"), r"^no bugs in [1-9]\d* configs")

    def test_an_app_launches_what_its_tool_tuned(self) -> None:
        self.assertEqual(run("row_sums_app"), "sums[0] = 250 (default)\n")
        tuned = run_json("row_sums_tool tune row_sums --rows 300 --cols 500 --budget 2")
        self.assertEqual(tuned["evaluated"], 2)
        self.assertEqual(run("row_sums_app"), "sums[0] = 250 (exact)\n")

    def test_a_users_strategy_leads_a_search(self) -> None:
        tuned = run_json("own_strategy tune row_sums --rows 9 --cols 7 --strategy climb --budget 2")
        self.assertEqual(tuned["evaluated"], 2)
        self.assertEqual(load(tuned["saved"])["entries"][0]["found"]["strategy"], "climb")

    def test_the_kernels_agree_with_their_references(self) -> None:
        for problem in [
            "stencil --height 40 --width 50",
            "sgemm --m 20 --n 30 --k 40",
            "softmax --type f32 --rows 5 --cols 300",
            "softmax --type f16 --rows 5 --cols 300",
        ]:
            with self.subTest(problem):
                self.assertIs(run_json(f"kernels_tool run {problem}")["verified"], True)

    def test_the_batch_scripts_tune_the_t1_file(self) -> None:
        # All that the scripts need of Slurm is srun and two variables.
        slurm = 'srun() { "${@:2}"; }; SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_COUNT=3; . "$0" "$@"'
        problem = EXAMPLES / "hand_written/smooth.json"
        for script, journal in {"ranks": "tuning.jsonl", "shards": "shard-1.jsonl"}.items():
            with self.subTest(script):
                run("bash -c", slurm, EXAMPLES / f"slurm/{script}.sbatch", problem, "--budget=2")
                self.assertEqual(run_json(f"hone merge {journal} --output {script}")["trials"], 2)
        self.assert_holds(run_json("hone run", problem), {"match": "exact", "verified": True})

    def test_a_cuda_program_captures_a_launch(self) -> None:
        if not shutil.which("cuda_runtime"):
            self.skipTest("there is no CUDA Toolkit")
        finished = subprocess.run("cuda_runtime", stdout=subprocess.PIPE, text=True)
        if finished.returncode == 77 and os.environ.get("HONE_TEST_REQUIRE_GPU") != "1":
            self.skipTest("there is no CUDA device")
        self.assertEqual((finished.returncode, finished.stdout), (0, "y[23] = 300001\n"))


class TunedConfigs(Case):
    def test_each_entry_is_current_or_stale(self) -> None:
        status = run_json("kernels_tool status --stored-devices --configs", CONFIGS)
        self.assertEqual(status["current"] + len(status["stale"]), 4)

    def test_each_entry_is_found_in_its_folder(self) -> None:
        for workload, entry in ENTRIES:
            self.assert_looked_up(f"kernels_tool emit {workload}", entry, "--configs", CONFIGS)

    def test_each_entry_is_found_where_it_was_embedded(self) -> None:
        for workload, entry in ENTRIES:
            self.assert_looked_up(f"embedding_tool emit {workload}", entry)

    def test_a_merge_loses_nothing(self) -> None:
        self.assertEqual(run_json("hone merge --output merged", CONFIGS)["entries"], 4)
        for file in FILES:
            merged = load(Path("merged") / file.relative_to(CONFIGS))
            self.assert_holds(merged, load(file) | {"version": merged["version"]})
