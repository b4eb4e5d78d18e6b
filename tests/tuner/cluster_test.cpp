// Several devices, and real MPI ranks on this machine.

#include <csignal>
#include <set>

#include "runtime/store/paths.hpp"
#include "tests/support/skip.hpp"
#include "tests/tuner/problem_files.hpp"

namespace hone::test {
namespace {

std::string mpirun(int ranks) {
  if (detail::mpi_plugin().empty() ||
      shell("mpirun --version").out.find("Open MPI") == std::string::npos)
    skip("there is no Open MPI");
  // Open MPI leaks from plugins that it has unloaded, which no suppression can name.
  return "LSAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
         "mpirun --oversubscribe "
         "--bind-to none "
         "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n " +
         std::to_string(ranks) + " ";
}

std::map<std::string, int> tally(const std::vector<detail::Trial>& trials,
                                 std::string (*key)(const detail::Trial&)) {
  std::map<std::string, int> counts;
  for (const detail::Trial& trial : trials) ++counts[key(trial)];
  counts.erase("");
  return counts;
}

std::string place_of(const detail::Trial& trial) { return trial.where; }
std::string config_of(const detail::Trial& trial) { return to_string(trial.config); }

TEST_CASE(
    "four ranks measure each config once, survive crashes and hangs, and save a right winner") {
  const Console console;
  Document file = affine_problem("[0, 1, 2, 3]", "range(8, 81, 8)");
  file["ConfigurationSpace"]["Conditions"] = {
      "FAULT == 0 or block_size_x == 8 or FAULT == 2 and block_size_x < 40"};
  save_problem(console.folder, file);
  const Document tuned =
      console.json(mpirun(4) + "hone tune problem.json --timeout 10s --journal j --jobs 1");
  CHECK(tuned["devices"] == 4);
  CHECK(tuned["evaluated"] == 16);
  CHECK(tuned["failed"] ==
        Document{{"compile", 1}, {"launch", 0}, {"crash", 4}, {"timeout", 1}, {"wrong", 0}});
  const auto trials = console.trials("j");
  CHECK(trials.size() == 16);
  CHECK(tally(trials, config_of).size() == 16);
  CHECK(tally(trials, place_of).size() == 4);
  // They share one device.
  CHECK(overlaps(trials) == 0);
  CHECK(tally(detail::read_journal(console.folder / "j").sections.at(0).finals.at(0).results,
              place_of)
            .size() == 1);
  CHECK(console.json("hone run problem.json --strict")["verified"] == true);
}

TEST_CASE(
    "a stalled rank's configs go to the others, and an ended job resumes with any number of "
    "ranks") {
  const Console console;
  save_problem(console.folder, affine_problem("[0]", "range(8, 161, 8)"));
  const std::string tune = "hone tune problem.json --timeout 60s --journal j --jobs 1";
  // With nothing cached, the trials take long enough to be interrupted.
  const std::string uncached = "POCL_CACHE_DIR=pocl ";
  {
    Background job = console.start(uncached + mpirun(3) + tune + " > /dev/null 2>&1");
    REQUIRE(eventually([&] { return !console.trials("j").empty(); }));
    for (const pid_t pid : console.processes()) kill(pid, SIGTERM);
    job.wait();
    REQUIRE(eventually([&] { return console.processes().empty(); }));
  }
  const std::size_t before = console.trials("j").size();
  REQUIRE(before < 16);

  Background job = console.start(uncached + mpirun(2) + tune + " --json > out 2> log");
  REQUIRE(eventually([&] {
    const auto trials = console.trials("j");
    return trials.size() > before &&
           std::any_of(trials.begin() + std::ptrdiff_t(before), trials.end(),
                       [](const detail::Trial& trial) { return trial.where.ends_with("rank 1"); });
  }));
  for (const pid_t pid :
       processes_with({console.folder.path(), "OMPI_COMM_WORLD_RANK=1", "problem.json"}))
    kill(pid, SIGSTOP);
  CHECK(job.wait() == 0);
  check_holds(console.read("log"), "rank 1 has been silent");
  const Document resumed = Document::parse(console.read("out"));
  CHECK(resumed["reused"] == before);
  CHECK(resumed["evaluated"] == 20 - before);
  CHECK(resumed["failed"] ==
        Document{{"compile", 0}, {"launch", 0}, {"crash", 0}, {"timeout", 0}, {"wrong", 0}});
  CHECK(tally(console.trials("j"), config_of).size() == 20);
  CHECK(eventually([&] { return console.processes().empty(); }));
}

TEST_CASE(
    "a program's own call tunes on every rank, and each gets the result in a folder of its own") {
  const Console console;
  console.expect("HONE_CACHE_DIR=cache " + mpirun(2) +
                 "bash -c 'mkdir $OMPI_COMM_WORLD_RANK && cd $OMPI_COMM_WORLD_RANK && exec saxpy'");
  const auto first = files_below(console.folder / "0/tuned_configs"),
             second = files_below(console.folder / "1/tuned_configs");
  REQUIRE(first.size() == 1);
  REQUIRE(second.size() == 1);
  CHECK(first[0].second == second[0].second);
  CHECK(files_below(console.folder / "0/cache/journals").size() == 1);
  CHECK(files_below(console.folder / "1/cache/journals").empty());
}

TEST_CASE("devices of one model share a search, and each other model gets its own" *
          doctest::test_suite("cpu")) {
  const Console console;
  save_problem(console.folder, affine_problem("[0]", "[8, 16, 32, 64]"));
  const ScopedVariable devices("POCL_DEVICES", "pthread pthread basic");
  const Document results =
      console.json("hone tune problem.json --device all --timeout 60s --journal j")["results"];
  REQUIRE(results.size() == 2);
  CHECK(results[0]["saved"] != results[1]["saved"]);
  for (std::size_t i = 0; i < 2; ++i) {
    const auto trials = detail::read_journal(console.folder / "j").sections.at(i).trials;
    CHECK(trials.size() == 4);
    CHECK(tally(trials, place_of).size() == results[i]["devices"]);
  }
}

TEST_CASE("run spreads tsp's chunks over devices and ranks, to the same tour" *
          doctest::test_suite("cpu")) {
  const Console console;
  const auto search = [&](const std::string& launcher, const std::string& devices) {
    Document result = console.json(
        launcher + "hone run tsp --cities 12 --chunk 7 --config launch=7 " + devices)["result"];
    result.erase("tours_per_second");
    return result;
  };
  const Document alone = search("", "");
  CHECK(alone["chunks"] > 100);
  CHECK(search("POCL_DEVICES='pthread pthread' ", "--device all") == alone);
  CHECK(search(mpirun(3), "") == alone);
}

TEST_CASE("a launcher that hone cannot work with is refused, with the ways out") {
  Console().refuses("SLURM_STEP_NUM_TASKS=4 hone tune gemv --budget 1", "srun --mpi=pmix");
}

TEST_CASE("tasks that MPI starts as singletons are refused, unless each is to tune alone" *
          doctest::test_suite("cpu")) {
  mpirun(2);
  const Console console;
  // Those are the variables of MPICH's launcher.
  const std::string task =
      "LSAN_OPTIONS=detect_leaks=0 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self "
      "OMPI_MCA_ess_singleton_isolated=1 PMI_SIZE=2 PMI_RANK=0 ";
  console.refuses(task + "hone tune gemv --budget 1 --journal j",
                  "MPI sees each as a job of one rank");
  CHECK(console.read("j").empty());
  CHECK(console.expect(task + "tune_then_launch alone") == "exact\n");
}

TEST_CASE("one rank can tune alone, while the others make no such call" *
          doctest::test_suite("cpu")) {
  CHECK(Console().expect(mpirun(2) +
                         "sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || tune_then_launch alone'") ==
        "exact\n");
}

}  // namespace
}  // namespace hone::test
