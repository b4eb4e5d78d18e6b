// The limits on a search's time and on compiles.

#include <set>

#include "tuner/tuning/limits.hpp"

#include "tests/tuner/problem_files.hpp"
#include "tests/tuner/scripted_tuning.hpp"
#include "tuner/tuning/options.hpp"

namespace hone::test {
namespace {

TEST_CASE("compiles get two minutes, or a timeout that is longer or has been shortened") {
  CHECK(detail::compile_limit({}) == 120);
  CHECK(detail::compile_limit({.timeout_seconds = 60}) == 120);
  CHECK(detail::compile_limit({.timeout_seconds = 300}) == 300);
  CHECK(detail::compile_limit({.timeout_seconds = 4}) == 4);
  CHECK(detail::compile_limit({.timeout_seconds = 4, .compile_timeout_seconds = 30}) == 30);
  CHECK_THROWS_AS(detail::check_options({.compile_timeout_seconds = 0}), UsageError);
}

TuneResult tune_on(detail::Evaluator& evaluator, const Bench& bench) {
  return detail::tune_problem(Faulty{.blocks = {1, 2, 3}}, {{"n", std::int64_t{256}}},
                              bench.options,
                              {{device_profile("h100"), "scripted", "scripted"}, evaluator, false});
}

TEST_CASE("a journalled timeout is tried again once the limit that it ran into is raised") {
  Bench bench;
  const auto tried_with = [&](double timeout, std::optional<double> compile_timeout) {
    bench.options.timeout_seconds = timeout;
    bench.options.compile_timeout_seconds = compile_timeout;
    std::set<int> tried;
    ScriptedEvaluator evaluator([&](detail::Task, const Blocks& blocks) {
      if (blocks[0] == 1) return timed_by_size(blocks);
      tried.insert(blocks[0]);
      detail::Evaluation late = failed_as(detail::Status::timeout);
      // The words of the first release's journals.
      late.message = blocks[0] == 2 ? "the compiler had not finished" : "not finished";
      return late;
    });
    tune_on(evaluator, bench);
    return tried;
  };
  CHECK(tried_with(10, 10) == std::set{2, 3});
  CHECK(tried_with(10, std::nullopt) == std::set{2});
  CHECK(tried_with(10, std::nullopt).empty());
  CHECK(tried_with(20, std::nullopt) == std::set{3});
  CHECK(tried_with(20, 121) == std::set{2});
}

/// Answers for block=1 alone. Any other config is in flight for ever.
class StuckEvaluator final : public detail::Evaluator {
 public:
  [[nodiscard]] int devices() const override { return 1; }
  [[nodiscard]] int capacity() const override { return 4; }
  void wake() override {}
  void begin(const detail::HostData&, const detail::Rules&) override {}
  void set_references(const std::vector<detail::PlanData>&) override {}
  std::vector<detail::Evaluation> poll(double seconds) override { return quick_.poll(seconds); }
  void cancel() override {
    quick_.cancel();
    stuck = 0;
  }
  void end() noexcept override {}
  void submit(detail::Order order) override {
    if (order.task == detail::Task::calibrate || order.plans[0].kernels[0].block[0] == 1)
      return quick_.submit(std::move(order));
    ++stuck;
  }

  int stuck = 0;

 private:
  ScriptedEvaluator quick_{
      [](detail::Task, const Blocks& blocks) { return timed_by_size(blocks); }};
};

TEST_CASE("when the time is up, one config has been measured and the rest are not journalled") {
  for (const double seconds : {1e-9, 0.3}) {
    Bench bench;
    bench.options.seconds = seconds;
    StuckEvaluator evaluator;
    const TuneResult result = tune_on(evaluator, bench);
    CHECK(result.evaluated == 1);
    CHECK_FALSE(result.stopped);
    CHECK_FALSE(result.saved.empty());
    CHECK(evaluator.stuck == 0);
    CHECK(detail::read_journal(result.journal).sections.at(0).trials.size() == 1);
  }
}

TEST_CASE("a strategy is told what its trials cost only when time limits the search") {
  struct Thrifty : Strategy {
    explicit Thrifty(std::vector<double>& seconds) : told(seconds) {}
    std::optional<Point> ask() override { return std::nullopt; }
    void tell(const Point&, std::optional<double>) override {}
    void tell_seconds(const Point&, double seconds) override { told.push_back(seconds); }
    std::vector<double>& told;
  };
  const auto told_with = [](std::optional<double> limit) {
    std::vector<double> told;
    Bench bench;
    bench.options.seconds = limit;
    bench.options.strategy = "thrifty";
    bench.options.strategies = {
        {"thrifty", "", [&](const SearchSetup&) { return std::make_unique<Thrifty>(told); }}};
    ScriptedEvaluator evaluator([](detail::Task, const Blocks& blocks) {
      detail::Evaluation result = timed_by_size(blocks);
      result.effort = {.compile_seconds = 4000, .verify_seconds = 200, .measure_seconds = 10};
      return result;
    });
    tune_on(evaluator, bench);
    return told;
  };
  CHECK(told_with(1000) == std::vector<double>{4210});
  CHECK(told_with(std::nullopt).empty());
}

/// Samples for ever, and never proposes.
struct Brooding : Strategy {
  explicit Brooding(SearchSpace own) : space(std::move(own)) {}
  std::optional<Point> ask() override {
    for (Random random(0); space.valid(space.sample(random));) {
    }
    return std::nullopt;
  }
  void tell(const Point&, std::optional<double>) override {}

  SearchSpace space;
};

TEST_CASE("a strategy that is lost in its space obeys the time and a request to stop") {
  Bench bench;
  bench.options.strategy = "brooding";
  bench.options.strategies = {{"brooding", "", [](const SearchSetup& setup) {
                                 return std::make_unique<Brooding>(setup.space);
                               }}};
  int looks = 0;
  SUBCASE("the time") { bench.options.seconds = 0.2; }
  SUBCASE("a request") {
    bench.options.should_stop = [&] { return ++looks > 20; };
  }
  StuckEvaluator evaluator;
  const TuneResult result = tune_on(evaluator, bench);
  CHECK(result.evaluated == 1);
  CHECK(result.stopped == (looks > 0));
}

/// Its field has the name of an option that is younger than the first release.
struct Namesake {
  static constexpr auto name = "namesake";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, compile_timeout));
  };
  using Config = Faulty::Config;

  static Arguments arguments(const Problem&) { return {{"out", 1}}; }
  static void space(Space<Config>& s, const Problem&, const DeviceInfo&) {
    s.choose(&Config::fault, {Fault::none}, Default{Fault::none});
    s.choose(&Config::block, {1}, Default{1});
  }
  static void plan(Plan&, const Problem&, const Config&, Out<float>) {}
  static Problem normalize(Problem p) {
    if (p.compile_timeout > 0) seen = p.compile_timeout;
    return p;
  }
  static inline std::int64_t seen = 0;
};

TEST_CASE("a field keeps its flag when an option of the same name is added") {
  const auto run = [](std::vector<const char*> words) {
    Namesake::seen = 0;
    words.insert(words.begin(), "tool");
    command_line(static_cast<int>(words.size()), words.data(), {Namesake{}});
    return Namesake::seen;
  };
  const std::string id = device().id();
  CHECK(run({"space", "namesake", "--compile-timeout", "7", "--target", "opencl"}) == 7);
  // With nothing stored, a refresh ends once it has its problem.
  CHECK(run({"tune", "--compile-timeout", "5m", "namesake", "--compile-timeout", "8", "--refresh",
             "--device", id.c_str(), "--configs", TempFolder().path().c_str()}) == 8);
}

}  // namespace
}  // namespace hone::test
