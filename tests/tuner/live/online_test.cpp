// Tuning beside a running program.

#include <atomic>
#include <filesystem>
#include <future>

#include "dsl/describe/workload.hpp"
#include "examples/transpose.hpp"
#include "hone/tuner/online.hpp"
#include "tests/runtime/spy.hpp"
#include "tests/tuner/console.hpp"
#include "tests/tuner/scripted_tuning.hpp"
#include "tuner/online/live_evaluator.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("online");

enum class Way { slow, crash, hang, wrong, stale_scratch, quick };

/// out = in + 1, by way of a scratch buffer. Only `slow` and `quick` are right.
struct Mixed {
  static constexpr auto name = "mixed";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (Way, way));
  };

  std::vector<Way> ways{Way::slow, Way::quick};

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}}; }
  void space(Space<Config>& s, const Length&, const DeviceInfo&) const {
    s.choose(&Config::way, ways, Default{Way::slow});
  }

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    const auto counter = plan.counters("counter", 1);
    const auto half_way = plan.scratch<float>("half_way", p.n);
    plan.launch("first", Threads{p.n}, Block{32}, [&] {
      const Index i = global_id();
      Var<float> value("value", in[i]);
      switch (c.way) {
        case Way::slow:
          for ([[maybe_unused]] const Index round : range(argument("rounds", 20'000), Unroll{1}))
            value *= argument("one", 1.F);
          break;
        case Way::crash: out[i + argument("far", std::int64_t{1} << 44)] = 0.F; break;
        case Way::hang: loop_while([&] { return atomic_or(counter[0], 0) == 0; }, [] {}); break;
        case Way::wrong: value += select(i == 5, 1.F, 0.F); break;
        // It is right as long as the scratch holds a pattern, as it does in a trial.
        case Way::stale_scratch: value += select(half_way[i] == value, 1.F, 0.F); break;
        case Way::quick: break;
      }
      half_way[i] = value;
    });
    plan.launch("second", Threads{p.n}, Block{32},
                [&] { out[global_id()] = half_way[global_id()] + 1.F; });
  }

  static void reference(const Length&, std::span<float> out, std::span<const float> in) {
    std::ranges::transform(in, out.begin(), [](float value) { return value + 1; });
  }
};

/// A launcher that is tuned online, and what it is told.
struct Program {
  static constexpr int n = 64;

  TempFolder folder;
  std::string warnings;
  std::vector<Choice> takeovers;
  std::optional<TuneResult> result;
  std::atomic<bool> has_ended = false;
  OnlineOptions online{
      .share = 1,
      .strategy = "exhaustive",
      .timeout_seconds = 60,
      .on_takeover = [this](const Settings&, const Choice& choice) { takeovers.push_back(choice); },
      .on_end = [this](const Settings&,
                       const std::optional<TuneResult>& own) { result = own, has_ended = true; }};
  /// Each test starts with an empty journal.
  ScopedVariable cache{"HONE_CACHE_DIR", (folder / "cache").c_str()};

  LaunchOptions options() {
    return {.configs = folder / "configs",
            .warn = [this](const std::string& text) { warnings += text; },
            .online = online_tuner(online)};
  }

  /// Launches on ever new data until that is so, and some more. Returns the wrong results.
  static int launch_until(const Launcher<Mixed>& launcher, const Stream& own,
                          const std::function<bool()>& is_over) {
    Buffer<float> in(own.device(), n), out(own.device(), n);
    int wrong = 0;
    for (int round = 0, more = 20; more > 0; ++round, more -= is_over() ? 1 : 0) {
      const float value = float(round % 1000) + 3.5F;
      in.upload(own, std::vector(n, value));
      for (int i = 0; i < 2; ++i) {
        launcher(own, {n}, out, in);
        wrong += out.download(own) != std::vector(n, value + 1) ? 1 : 0;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(4));
    }
    return wrong;
  }
};

TEST_CASE("a crash, a hang and wrong kernels never reach a program with 8 threads") {
  Program program;
  program.online.timeout_seconds = 4;
  const Launcher<Mixed> launcher(
      {{Way::slow, Way::crash, Way::hang, Way::wrong, Way::stale_scratch, Way::quick}},
      program.options());
  const Stream shared(device());
  std::vector<std::future<int>> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      return Program::launch_until(launcher, i < 3 ? shared : Stream(device()),
                                   [&] { return program.has_ended.load(); });
    }));
  }
  for (auto& thread : threads) CHECK(thread.get() == 0);

  REQUIRE_MESSAGE(program.result, program.warnings);
  CHECK(program.result->failed.crash == 1);
  CHECK(program.result->failed.timeout == 1);
  CHECK(program.result->failed.wrong == 2);
  CHECK(program.result->verified_on == std::vector<std::string>{"given"});
  const Settings quick{{"way", "quick"}};
  REQUIRE(program.takeovers.size() == 1);
  CHECK(program.takeovers[0].config == quick);
  CHECK(launcher.look_up(device(), {Program::n}).match == Match::exact);
  CHECK(launcher.look_up(device(), {Program::n}).config == quick);
  CHECK(launcher.bind(device(), {Program::n}).choice().config == quick);
  CHECK(Launcher<Mixed>({}, {.configs = program.folder / "configs", .strict = true})
            .look_up(device(), {Program::n})
            .config == quick);
}

TEST_CASE("a faster config takes over ahead of the final, and is saved if the program then ends") {
  Program program;
  std::atomic<bool> has_taken_over = false, is_ending = false;
  // It holds the tuning up until the launcher ends.
  program.online.on_takeover = [&](const Settings&, const Choice& choice) {
    has_taken_over = choice.match == Match::stale;
    eventually([&] { return is_ending.load(); });
  };
  {
    const Launcher<Mixed> launcher({}, program.options());
    CHECK(Program::launch_until(launcher, stream(),
                                [&] { return has_taken_over || program.has_ended; }) == 0);
    is_ending = true;
  }
  CHECK(has_taken_over);
  CHECK_FALSE(program.has_ended);
  const Choice saved =
      Launcher<Mixed>({}, {.configs = program.folder / "configs"}).look_up(device(), {Program::n});
  CHECK(saved.match == Match::stale);
  CHECK(saved.config == Settings{{"way", "quick"}});
}

/// Cuts values off at 1, in place. The lazy config is right on data that has been cut off already.
struct Clamp {
  static constexpr auto name = "clamp";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (bool, lazy));
  };

  static Arguments arguments(const Length& p) { return {{"values", p.n}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::lazy, {false, true}, Default{false});
  }
  static void plan(Plan& plan, const Length& p, const Config& c, InOut<float> values) {
    plan.launch("clamp", Threads{p.n}, Block{32},
                [&] { values[global_id()] = min(values[global_id()], c.lazy ? 9.F : 1.F); });
  }
  static void reference(const Length&, std::span<float> values) {
    for (float& value : values) value = std::min(value, 1.F);
  }
};

TEST_CASE("candidates are verified on what an argument held before its launch") {
  Program program;
  const Launcher<Clamp> clamp({}, program.options());
  REQUIRE(eventually([&] {
    for (int i = 0; i < 8; ++i) {
      Buffer<float> values(stream(), std::vector(64, 5.F));
      clamp(stream(), {64}, values);
      CHECK(values.download(stream()) == std::vector(64, 1.F));
    }
    return program.has_ended.load();
  }));
  REQUIRE_MESSAGE(program.result, program.warnings);
  CHECK(program.result->failed.wrong == 1);
}

TEST_CASE("a config that has taken over is taken out as soon as a worker finds it wrong") {
  const Workload workload = Mixed{};
  const Settings problem{{"n", std::int64_t{Program::n}}}, quick{{"way", "quick"}};
  const auto plan_of = [&](const Settings& config) {
    return detail::make_plan(workload, problem, config, device().info());
  };
  detail::LiveProblem live("mixed", device(), problem);
  detail::LiveResources resources(live, detail::argument_slots(workload, problem), 1 << 20);
  detail::Allowance allowance(1);
  ScriptedEvaluator workers([](detail::Task task, const Blocks&) {
    return task == detail::Task::verify ? failed_as(detail::Status::wrong) : timed_at({1});
  });
  std::vector<bool> changes;
  detail::LiveEvaluator evaluator(
      workers, live, resources, allowance, plan_of({{"way", "slow"}}),
      [&](const auto* leader) { changes.push_back(leader != nullptr); });
  evaluator.begin(detail::HostData(detail::argument_slots(workload, problem)), {});
  evaluator.submit(
      {.ticket = 1, .task = detail::Task::trial, .plans = {plan_of(quick)}, .config = quick});
  const detail::Allocation out(device(), Program::n, 4), in(device(), Program::n, 4);
  for (int i = 0; i < 1000 && changes.empty(); ++i) {
    evaluator.poll(0);
    live.launch(stream(), std::array{out.argument(), in.argument()});
  }
  CHECK(changes == std::vector{true});
  evaluator.submit({.ticket = 2, .task = detail::Task::verify, .plans = {plan_of(quick)}});
  CHECK(evaluator.poll(0).at(0).status == detail::Status::wrong);
  CHECK(changes == std::vector{true, false});
  CHECK_FALSE(evaluator.leader());
}

/// A problem of `Mixed`, with the test in place of the tuning thread.
struct UntendedProblem {
  Spy& spy = Spy::fresh();
  Device own{spy};
  Workload workload = Mixed{};
  Settings problem{{"n", std::int64_t{Program::n}}};
  detail::LiveProblem live{"mixed", own, problem};
  detail::LiveResources resources{live, detail::argument_slots(workload, problem), 1 << 20};
  Stream queue{own};
  detail::Allocation out{own, Program::n, 4}, in{own, Program::n, 4};

  bool launches_in(std::uint64_t capture) {
    spy.pretended_capture = capture;
    return live.launch(queue, std::array{out.argument(), in.argument()});
  }

  std::shared_ptr<detail::Contender> contender() {
    return resources.contender(
        detail::make_plan(workload, problem, {{"way", "quick"}}, own.info()));
  }
};

TEST_CASE_FIXTURE(UntendedProblem,
                  "a launch that is recorded into a graph gives neither a copy nor a lap") {
  int waits = 0;
  CHECK_FALSE(resources.copy_arguments([&] { return launches_in(1), ++waits < 3; }));
  CHECK(resources.copy_arguments([&] { return launches_in(0), true; }));

  live.ask_for_laps({{contender(), &resources.stopwatch(0)}});
  CHECK_FALSE(launches_in(1));
  CHECK(launches_in(0));
  CHECK(live.has_laps());
  queue.synchronize();
}

TEST_CASE_FIXTURE(
    UntendedProblem,
    "a race counts no lap that follows another kernel, and goes on behind a slow load") {
  detail::Allowance allowance(1);
  detail::LiveRace race(live, resources, allowance, {contender()});
  const auto endless_load = live.space_launches();
  std::size_t taken = 0;
  while (race.advance() == detail::LiveRace::State::running) taken += launches_in(0) ? 1 : 0;
  CHECK(taken >= 21);
  CHECK(race.laps().at(0).size() == taken / 3 * 2);
}

TEST_CASE("a tuning that fails leaves the program as it was") {
  Program program;
  program.online.max_bytes = 100;
  const Launcher<Mixed> launcher({}, program.options());
  CHECK(Program::launch_until(launcher, stream(), [&] { return program.has_ended.load(); }) == 0);
  CHECK_FALSE(program.result);
  check_holds(program.warnings, "mixed n=64: it is not tuned online: its 512 bytes are above");
}

TEST_CASE("a tile kernel is tuned online, also if the program falls silent ahead of the final") {
  Program program;
  program.online.budget = 2;
  program.online.min_launches = 2;
  const auto& transpose = example::transpose;
  transpose.configure(program.options());
  const Buffer<float> x(stream(), std::vector<float>{1, 2, 3, 4, 5, 6});
  Buffer<float> y(device(), 6);
  const auto launch = [&] {
    transpose(stream(), {y, {3, 2}}, {x, {2, 3}});
    CHECK(y.download(stream()) == std::vector<float>{1, 4, 2, 5, 3, 6});
  };
  // The journal is begun once the arguments have been copied.
  REQUIRE(eventually(
      [&] { return launch(), std::filesystem::exists(program.folder / "cache/journals"); }));
  REQUIRE(eventually([&] { return program.has_ended.load(); }));
  launch();
  transpose.configure({});
  REQUIRE_MESSAGE(program.result, program.warnings);
  CHECK_FALSE(program.result->saved.empty());
}

TEST_CASE("a program may end while it is tuned, and leaves no worker") {
  const Console console;
  check_holds(console.expect("online"), "the match is exact");
  check_holds(console.expect("ends_while_tuned"), "ends");
  CHECK(eventually([&] { return console.processes().empty(); }));
}

TEST_CASE("options that do not go with it are refused") {
  check_holds(message_of<UsageError>([] { return online_tuner({.share = 0}); }),
              "above 0 and at most 1");
  check_holds(message_of<UsageError>([] { return online_tuner({.strategy = "best"}); }), "best");
  check_holds(message_of<UsageError>(
                  [] { Launcher<Mixed>({}, {.strict = true, .online = online_tuner()}); }),
              "takes no pinned config, strict mode");
}

TEST_CASE("the allowance holds over any stretch, whatever was left unused before it") {
  detail::Allowance allowance(0.1, 0);
  double moment = 1000, busy = 0;
  while (moment < 1100) {
    moment += allowance.pause(moment) + 0.05;
    allowance.charge(0.05, moment);
    busy += 0.05;
  }
  CHECK(busy == doctest::Approx(10).epsilon(0.02));
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
