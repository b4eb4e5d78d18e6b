// Tuning from C++: verification, faults, stages, the journal and what is saved.

#include <algorithm>

#include "tests/tuner/toys.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::test {
namespace {

TEST_CASE(
    "a run over every kind of fault finishes, blames each on its cause, and saves a right winner") {
  Bench bench;
  bench.options.timeout_seconds = 8;
  const Faulty faulty{.faults = {Fault::none, Fault::no_compile, Fault::no_trace, Fault::too_large,
                                 Fault::illegal, Fault::endless, Fault::writes_nothing, Fault::nan,
                                 Fault::past_the_end, Fault::dirty_counter}};
  const TuneResult result = bench.tune(faulty);
  CHECK(result.evaluated == 10);
  const Failures& failed = result.failed;
  CHECK(std::vector{failed.compile, failed.launch, failed.crash, failed.timeout, failed.wrong} ==
        std::vector<std::int64_t>{2, 1, 1, 1, 4});
  CHECK(to_string(result.best.config) == "fault=none,block=32");
  const std::string journal = read_text(result.journal);
  for (const char* message :
       {"faulty_kernel: ", "block=65536 is above the limit of", "out[0] was not written", "out[5] ",
        "past the end of 'out'", "counters 'counter' at zero"}) {
    check_holds(journal, message);
  }
  check_holds(bench.warnings, "9 of 10 configs failed");

  // The caller's own context is untouched.
  Buffer<float> out(device(), 256);
  const Launcher launcher(faulty, {.configs = bench.options.configs, .strict = true});
  launcher(stream(), {256}, out, Buffer<float>(stream(), std::vector(256, 2.F)));
  CHECK(out.download(stream()) == std::vector(256, 3.F));
}

TEST_CASE("when every config is wrong, the error points at the reference and nothing is saved") {
  const Bench bench;
  const std::string message = message_of<WrongResult>([&] { bench.tune(Faulty{.step = 2}); });
  check_holds(message, "suspect the reference or the tolerance");
  check_holds(message, "out[0] is ");
  CHECK(files_below(bench.options.configs).empty());
  // Once the reference is mended, the journal's verdicts are not reused.
  CHECK(bench.tune(Faulty{}).reused == 0);
}

TEST_CASE("a second run resumes from the journal, and tries only what is new") {
  Bench bench;
  bench.options.budget = 2;
  const auto counts = [&](const Faulty& faulty, std::int64_t n = 256) {
    const TuneResult result = bench.tune(faulty, n);
    return std::pair(result.evaluated, result.reused);
  };
  using Counts = std::pair<std::int64_t, std::int64_t>;
  CHECK(counts({.blocks = {32, 64, 128}}) == Counts{2, 0});
  CHECK(counts({.blocks = {32, 64, 128}}) == Counts{0, 2});
  bench.options.budget = 100;
  CHECK(counts({.blocks = {32, 16, 64, 128}}) == Counts{2, 2});
  CHECK(counts({.blocks = {32}}, 512) == Counts{1, 0});
  bench.options.cache =
      device().info().kind == DeviceKind::gpu ? CacheState::warm : CacheState::cold;
  CHECK(counts({.blocks = {32}}) == Counts{1, 0});
}

TEST_CASE("identical plans are measured once") {
  const Bench bench;
  const TuneResult result = bench.tune(Faulty{.faults = {Fault::none, Fault::also_none}});
  const auto trials = detail::read_journal(result.journal).sections.at(0).trials;
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].timing.median_us == trials[1].timing.median_us);
  CHECK(trials[0].timing.spread_us == trials[1].timing.spread_us);
  CHECK(result.tie);
}

TEST_CASE("the optional keys of a journal of version 1 are read") {
  const auto section =
      detail::read_journal(HONE_SOURCE_DIR "/tests/released/formats/journal-v1-details.jsonl")
          .sections.at(0);
  CHECK(section.conditions.work.operations == 2e7);
  CHECK(section.trials.at(0).where == "cuda:0");
  CHECK(section.trials.at(0).resources.registers > 0);
  CHECK(section.trials.at(0).effort.ended > section.trials.at(0).effort.started);
  CHECK(section.finals.at(0).peaks.bytes_per_second == 3205735265134);
  check_holds(section.finals.at(0).source, "__global__");
}

TEST_CASE("a journal that is cut at any byte keeps its whole lines, and can be added to") {
  const std::string sample = read_text(HONE_SOURCE_DIR "/tests/released/formats/journal-v1.jsonl");
  const TempFolder folder;
  const std::string path = folder / "cut.jsonl";
  write_text(path, sample);
  const detail::JournalSection whole = detail::read_journal(path).sections.at(0);
  REQUIRE(whole.trials.size() == 3);
  CHECK(whole.id == whole.conditions.id());
  CHECK(whole.conditions.device.compute_units == 132);
  CHECK(whole.trials[0].timing.median_us > 0);

  write_text(path, replaced(sample, "\"wrong\"", "\"odd\""));
  check_holds(detail::read_journal(path).damage, "cut.jsonl:5: unknown status");
  write_text(path, replaced(sample, "\"trial\"", "\"trail\""));
  check_holds(detail::read_journal(path).damage, "cut.jsonl:3: unknown kind 'trail'");
  write_text(path, replaced(sample, "\"trial\"", "\" TRIAL\""));
  CHECK(detail::read_journal(path).sections.at(0).trials.size() == 3);

  for (std::size_t size = 0; size < sample.size(); ++size) {
    const std::string cut = sample.substr(0, size);
    detail::write_if_possible(path, cut);
    const auto before = detail::read_journal(path).sections;
    detail::JournalWriter(path, whole.conditions, !before.empty()).add(whole.trials[0]);
    const auto lines = std::ranges::count(sample.substr(0, size + 1), '\n');
    REQUIRE(std::ssize(detail::read_journal(path).sections.at(0).trials) ==
            std::clamp<std::ptrdiff_t>(lines - 2, 0, 3) + 1);
  }
}

TEST_CASE(
    "what cannot be written is found before the first trial, and no foreign file is touched") {
  Bench bench;
  bench.options.progress = [](const TuneProgress&) { FAIL("a trial ran"); };
  SUBCASE("the configs") {
    bench.options.configs = "/proc/version/configs";
    check_holds(message_of<UsageError>([&] { bench.tune(Faulty{}); }), "cannot be written");
  }
  SUBCASE("the journal") {
    write_text(bench.options.journal, "my notes\n");
    check_holds(message_of<UsageError>([&] { bench.tune(Faulty{}); }), "not a journal");
    CHECK(read_text(bench.options.journal) == "my notes\n");
  }
}

TEST_CASE("a stopped run saves the best so far, but replaces no stored winner") {
  Bench bench;
  bool has_result = false;
  bench.options.progress = [&](const TuneProgress&) { has_result = true; };
  bench.options.should_stop = [&] { return has_result; };
  const Faulty faulty{.blocks = {32, 16, 64, 128}};
  const TuneResult first = bench.tune(faulty);
  CHECK(first.stopped);
  const std::string saved = read_text(first.saved);
  check_holds(saved, "\"fingerprint\"");
  has_result = false;
  CHECK(bench.tune(faulty).saved.empty());
  CHECK(read_text(first.saved) == saved);

  const Launcher launcher(faulty, {.configs = bench.options.configs});
  CHECK(launcher.look_up(device(), {256}).match == Match::stale);
  bench.options.should_stop = nullptr;
  bench.options.skip_if_tuned = true;
  CHECK_FALSE(bench.tune(faulty).skipped);
}

TEST_CASE("a refresh keeps an entry whose config no longer applies") {
  Bench bench;
  const std::string path = bench.tune(Faulty{.blocks = {64}}).saved;
  const std::string saved = read_text(path);
  bench.options.refresh = true;
  check_holds(message_of<Error>([&] { bench.tune(Faulty{.blocks = {32}}); }),
              "tune the problem again");
  CHECK(read_text(path) == saved);
}

/// Sums each run of `width` inputs, from a copy whose layout the config chooses.
struct Staged {
  static constexpr auto name = "staged";
  static constexpr int width = 8;
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (bool, interleaved), (int, padding));
  };

  static Arguments arguments(const Length& p) { return {{"sums", p.n}, {"in", p.n * width}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::interleaved, {false, true}, Default{false});
    s.choose(&Config::padding, {0, 3}, Default{0});
  }

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> sums, In<float> in) {
    const auto packed = plan.scratch<float>("packed", (p.n + c.padding) * (width + c.padding));
    const auto at = [&](const Index& k) {
      return c.interleaved ? k * (p.n + c.padding) + global_id()
                           : global_id() * (width + c.padding) + k;
    };
    const auto totals = plan.scratch<float>("totals", p.n);
    const auto each = [&](const char* kernel, const std::function<void()>& body) {
      plan.launch(kernel, Threads{p.n}, Block{32}, body);
    };
    plan.stage("prepare", [&] {
      each("pack", [&] {
        for (const Index k : range(width)) packed[at(k)] = in[global_id() * width + k];
      });
    });
    each("sum", [&] {
      Var<float> sum("sum", 0.F);
      for (const Index k : range(width)) sum += packed[at(k)];
      totals[global_id()] = sum;
    });
    plan.stage("double", [&] { each("twice", [&] { totals[global_id()] *= 2.F; }); });
    plan.stage("finish", [&] { each("unpack", [&] { sums[global_id()] = totals[global_id()]; }); });
  }

  static void reference(const Length&, std::span<float> sums, std::span<const float> in) {
    for (std::size_t i = 0; i < in.size(); ++i)
      sums[i / width] = (i % width == 0 ? 0 : sums[i / width]) + in[i];
  }
};

TEST_CASE("a layout that depends on the config tunes through prepare, main and finish") {
  const Bench bench;
  const TuneResult result = bench.tune(Staged{}, 64);
  CHECK(result.evaluated == 4);
  CHECK(result.failed.total() == 0);

  const auto bound =
      Launcher(Staged{}, {.configs = bench.options.configs, .strict = true}).bind(device(), {64});
  const Buffer<float> in(stream(), std::vector(64 * Staged::width, 0.5F));
  Buffer<float> sums(device(), 64);
  bound(stream(), sums, in);
  CHECK(sums.download(stream()) == std::vector(64, 4.F));
  bound.run(stream(), "double", 3, sums, in);
  bound.run(stream(), "finish", 1, sums, in);
  CHECK(sums.download(stream()) == std::vector(64, 32.F));
  check_holds(message_of<UsageError>([&] { bound.run(stream(), "triple", 1, sums, in); }),
              "valid stages: main, prepare, double, finish");
}

/// x += 1. Its reference insists on the caller's own data.
struct Increment {
  static constexpr auto name = "increment";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block));
  };
  static Arguments arguments(const Length& p) { return {{"x", p.n}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::block, {16, 32}, Default{16});
  }
  static void plan(Plan& plan, const Length& p, const Config& c, InOut<int> x) {
    plan.launch("increment", Threads{p.n}, Block{c.block}, [&] { x[global_id()] += 1; });
  }
  static void reference(const Length&, std::span<int> x) {
    REQUIRE(x[0] == 41);
    for (int& value : x) ++value;
  }
};

TEST_CASE(
    "tuning on the caller's buffers uses their data, leaves them as they were, and happens once") {
  Bench bench;
  bench.options.skip_if_tuned = true;
  Buffer<int> x(stream(), std::vector(64, 41));
  const Launcher increment(Increment{},
                           {.configs = bench.options.configs, .warn = [](const std::string&) {}});
  CHECK(increment.bind(device(), {64}).choice().match == Match::default_config);

  const TuneResult result = tune(increment, stream(), {64}, bench.options, x);
  CHECK(result.evaluated == 2);
  CHECK(result.failed.total() == 0);
  CHECK(x.download(stream()) == std::vector(64, 41));
  CHECK(increment.bind(device(), {64}).choice().match == Match::exact);
  CHECK(tune(increment, stream(), {64}, bench.options, x).skipped);
  check_holds(message_of<UsageError>([&] { bench.tune(Increment{}, 32); }),
              "'x' holds integers, which hone does not make up");
}

TEST_CASE("a missing worker, or another program in its place, gets a clear error") {
  const Bench bench;
  const auto refusal = [&](const char* path) {
    const ScopedVariable worker("HONE_WORKER", path);
    return message_of<Error>(
        [&] { Tuner(device()).tune(Faulty{}, {{"n", std::int64_t{32}}}, bench.options); });
  };
  check_holds(refusal("/no/such/worker"), "hone-worker was not found");
  check_holds(refusal("/bin/true"), "/bin/true did not start");
}

}  // namespace
}  // namespace hone::test
