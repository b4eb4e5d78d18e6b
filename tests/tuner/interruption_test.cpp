// Tunings that are signalled or killed, and that share a device.

#include <csignal>
#include <set>
#include <thread>

#include "tests/tuner/problem_files.hpp"

namespace hone::test {
namespace {

std::size_t distinct_configs(const std::vector<detail::Trial>& trials) {
  std::set<std::string> configs;
  for (const detail::Trial& trial : trials) configs.insert(to_string(trial.config));
  return configs.size();
}

TEST_CASE("kill -9 at 20 seeded moments loses no finished trial, and leaves no process") {
  const Console console;
  // Each config says when it runs, which is evidence apart from the journal.
  save_problem(console.folder, affine_problem("[0]", "range(1, 257)"),
               replaced(faulty_source, "#if FAULT == 1",
                        "if (i == 0) printf(\"<%d>\\n\", block_size_x);\n#if FAULT == 1"));
  const std::string tune =
      "hone tune problem.json --timeout 60s --journal j --cache warm --jobs 1 ";
  Random random(9);
  std::string kept;
  for (int life = 0; life < 20; ++life) {
    const std::size_t before = console.trials("j").size();
    Background tuning = console.start(tune + "> /dev/null 2> log");
    // Half of the moments fall in its start, and half in its search.
    if (life % 2 == 1) REQUIRE(eventually([&] { return console.trials("j").size() > before; }));
    std::this_thread::sleep_for(std::chrono::milliseconds(random.below(life % 2 == 1 ? 20 : 500)));
    tuning.signal(SIGKILL);
    REQUIRE(tuning.wait() == 128 + SIGKILL);
    REQUIRE(eventually([&] { return console.processes().empty(); }));

    const std::string journal = detail::read_file_or_empty(console.folder / "j"),
                      log = detail::read_file_or_empty(console.folder / "log");
    REQUIRE(journal.starts_with(kept));
    kept = journal;
    int unrecorded = 0;
    for (int block = 1; block <= 256; ++block) {
      const auto number = std::to_string(block);
      unrecorded += log.find("<" + number + ">") != std::string::npos &&
                            journal.find("\"block_size_x\": " + number + "}, \"fingerprint") ==
                                std::string::npos
                        ? 1
                        : 0;
    }
    // One may have been running, and the one before it on its way to the journal.
    CHECK(unrecorded <= 2);
  }
  const std::size_t finished = console.trials("j").size();
  const Document last = console.json(tune + "--budget " + std::to_string(finished + 1));
  CHECK(last["reused"] == finished);
  CHECK(last["evaluated"] == (finished < 256 ? 1 : 0));
  const auto trials = console.trials("j");
  CHECK(distinct_configs(trials) == trials.size());
  CHECK(std::ranges::count(trials, detail::Status::ok, &detail::Trial::status) ==
        std::ssize(trials));
}

TEST_CASE("a tuner that ends during an endless kernel takes its workers along") {
  const Console console;
  save_problem(console.folder, affine_problem("[0, 3]"));
  Background tuning = console.start(
      "hone tune problem.json --timeout 1h --journal j --jobs 1 --json > out 2> /dev/null");
  REQUIRE(eventually([&] { return console.trials("j").size() == 1; }));
  std::this_thread::sleep_for(std::chrono::seconds(1));
  SUBCASE("killed") {
    tuning.signal(SIGKILL);
    tuning.wait();
    CHECK(eventually([&] { return console.processes().empty(); }));
  }
  const auto stops_at = [&](int signal) {
    for (const pid_t pid : console.processes()) kill(pid, signal);
    CHECK(tuning.wait() == 1);
    CHECK(console.processes().empty());
    const Document result = Document::parse(console.read("out"));
    CHECK(result["stopped"] == true);
    CHECK(result["best"]["config"]["FAULT"] == 0);
    CHECK(console.trials("j").size() == 1);
  };
  SUBCASE("as a scheduler ends it, with SIGTERM to every process") { stops_at(SIGTERM); }
  SUBCASE("as a closed terminal ends it") { stops_at(SIGHUP); }
}

TEST_CASE("under nohup a tuning goes on past SIGHUP") {
  const Console console;
  save_problem(console.folder, affine_problem("[0, 3]"));
  Background tuning = console.start(
      "nohup hone tune problem.json --timeout 2s --compile-timeout 2m --journal j > out 2>&1");
  REQUIRE(eventually([&] { return !console.trials("j").empty(); }));
  tuning.signal(SIGHUP);
  CHECK(tuning.wait() == 0);
  CHECK(console.trials("j").size() == 2);
}

TEST_CASE("a tuning goes on when its stderr is full, closed, or a pipe that nobody reads") {
  for (const std::string to : {"2> /dev/full", "2>&-", "2>&4"}) {
    CAPTURE(to);
    const Console console;
    // The kernel prints, so the worker writes there too.
    save_problem(
        console.folder, affine_problem("[0, 4]"),
        replaced(faulty_source, "#if FAULT == 1", "if (i == 0) printf(\"x\\n\");\n#if FAULT == 1"));
    const Document tuned = console.json(
        "mkfifo pipe; exec 5<> pipe 4> pipe 5<&-\n"
        "hone tune problem.json --timeout 60s --journal j " +
        to);
    CHECK(tuned["evaluated"] == 2);
    CHECK(tuned["failed"]["wrong"] == 1);
    CHECK(detail::read_journal(console.folder / "j").damage.empty());
  }
}

TEST_CASE("time in which a tuning is suspended does not count against its search") {
  const Console console;
  save_problem(console.folder, affine_problem("[0, 3]"));
  // Only the time can end this search.
  Background tuning =
      console.start("hone tune problem.json --time 3s --timeout 1h --journal j > out 2>&1");
  REQUIRE(eventually([&] { return !console.trials("j").empty(); }));
  const double begun = console.trials("j")[0].effort.started;
  tuning.signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(3));
  tuning.signal(SIGCONT);
  CHECK(tuning.wait() == 0);
  CHECK(console.trials("j").size() == 1);
  // A lower bound, which a slow machine cannot break.
  const auto finals = detail::read_journal(console.folder / "j").sections.at(0).finals;
  CHECK(finals.at(0).results.at(0).effort.started - begun > 4);
}

TEST_CASE("an endless compile is timed out") {
  const Console console;
  std::string macros = "#define M0 0 +\n";
  for (int i = 1; i <= 12; ++i)
    macros += "#define M" + std::to_string(i) +
              replaced(" @ @ @ @ @ @ @ @\n", "@", "M" + std::to_string(i - 1));
  save_problem(console.folder, affine_problem("[0, 7]"),
               macros + "#if FAULT == 7\n#if M12 0\n#endif\n#endif\n" + faulty_source);
  CHECK(console.json(
            "hone tune problem.json --timeout 1h --compile-timeout 6s --journal j")["failed"]
                                                                                   ["timeout"] ==
        1);
  CHECK(console.trials("j").back().timeout_seconds == 6);
  check_holds(console.read("j"), "the compiler had not finished");
  CHECK(console.processes().empty());
}

TEST_CASE("two tunings of one device never measure at the same moment") {
  const Console console;
  Document file = affine_problem("[0]", "[8, 16, 32, 64]");
  save_problem(console.folder, file,
               replaced(faulty_source, "#if FAULT == 1",
                        "for (volatile int k = 0; k < 30000; ++k) {}\n#if FAULT == 1"));
  Background other =
      console.start("hone tune problem.json --timeout 60s --journal a --seed 1 > /dev/null 2>&1");
  CHECK(console.json("hone tune problem.json --timeout 60s --journal b")["evaluated"] == 4);
  REQUIRE(other.wait() == 0);
  auto trials = console.trials("a");
  for (const detail::Trial& trial : console.trials("b")) trials.push_back(trial);
  REQUIRE(trials.size() == 8);
  CHECK(overlaps(trials) == 0);
}

}  // namespace
}  // namespace hone::test
