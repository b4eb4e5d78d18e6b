// A simulation of tuning on many ranks. The coordinator, the strategy, the journal and MPI are
// real. The devices are not: each trial sleeps for the compile and benchmark time that a Kernel
// Tuner cache records, and gives the recorded result.
//
//   zcat CACHE.json.gz > CACHE.json
//   mpirun -n 16 cluster_scaling CACHE.json STRATEGY BUDGET [SLEEP_FACTOR]
//
// A factor of 0 shows what a trial costs rank 0.

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "runtime/store/json.hpp"
#include "support/clock.hpp"
#include "tuner/cluster/cluster.hpp"
#include "tuner/journal/journal.hpp"
#include "tuner/search/recording.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::detail {
namespace {

struct Recorded {
  double number, time_us, compile_seconds, measure_seconds;
};

/// A plan holds nothing but its config's record.
class Replayed final : public WorkloadModel {
 public:
  Replayed(const std::string& path, double factor) : recording_(read_recording(path)) {
    name = "replayed";
    has_reference = true;
    const auto cache = nlohmann::json::parse(std::ifstream(path)).at("cache");
    const DynamicSpace& space = recording_.space().description();
    for (const auto& record : cache) {
      Settings config;
      for (const Parameter& parameter : space.parameters)
        config.set(parameter.name, record.at(parameter.name).get<std::int64_t>());
      records_[to_string(config)] = {double(records_.size()),
                                     1000 * recording_.time(*space.find(config)).value_or(0),
                                     factor * record.value("compile_time", 0.0) / 1000,
                                     factor * record.value("benchmark_time", 0.0) / 1000};
    }
  }

  void space(DynamicSpace& result, const Settings&, const DeviceInfo&) const override {
    result = recording_.space().description();
  }
  void plan(Plan& plan, const Settings&, const Settings& config) const override {
    const Recorded& own = records_.at(to_string(config));
    plan.table("record",
               std::vector{own.number, own.time_us, own.compile_seconds, own.measure_seconds});
  }

  [[nodiscard]] Arguments arguments(const Settings&) const override { return {}; }

 private:
  Recording recording_;
  std::map<std::string, Recorded> records_;
};

/// Does one order at a time.
class Sleeper final : public Evaluator {
 public:
  [[nodiscard]] int devices() const override { return 1; }
  [[nodiscard]] int capacity() const override { return 1; }
  void wake() override {}
  void begin(const HostData&, const Rules&) override {}
  void set_references(const std::vector<PlanData>&) override {}
  void cancel() override { due_.clear(); }
  void end() noexcept override { due_.clear(); }

  void submit(Order order) override {
    Evaluation result{.ticket = order.ticket,
                      .status = Status::launch,
                      .message = "recorded as failed",
                      .where = "a simulated device"};
    for (std::size_t i = 0; i < order.plans.size() && order.task != Task::calibrate; ++i) {
      Recorded own{};
      std::memcpy(&own, order.plans[i].slots[0].data.data(), sizeof own);
      result.status = own.time_us > 0 ? Status::ok : Status::launch;
      result.timings.push_back({own.time_us, own.time_us, own.time_us, own.time_us, 0, 1});
      result.effort.compile_seconds += order.task == Task::trial ? own.compile_seconds : 0;
      result.effort.measure_seconds += own.measure_seconds;
    }
    const double start = due_.empty() ? now() : due_.back().first;
    due_.emplace_back(start + result.effort.compile_seconds + result.effort.measure_seconds,
                      std::move(result));
  }

  std::vector<Evaluation> poll(double seconds) override {
    std::this_thread::sleep_for(std::chrono::duration<double>(
        due_.empty() ? seconds : std::min(seconds, due_.front().first - now())));
    std::vector<Evaluation> finished;
    for (; !due_.empty() && due_.front().first <= now(); due_.pop_front())
      finished.push_back(std::move(due_.front().second));
    return finished;
  }

 private:
  std::deque<std::pair<double, Evaluation>> due_;
};

void simulate(const std::vector<std::string>& words) {
  std::vector<DeviceGroup> own;
  own.push_back({{device_profile("h100"), "none", "none"}, std::make_unique<Sleeper>()});
  Cluster cluster(launcher_transport(), std::move(own),
                  [](const std::string& text) { fmt::print(stderr, "{}\n", text); });
  if (!cluster.leads()) return void(cluster.serve());

  const Workload workload(new Replayed(words[0], words.size() > 3 ? std::stod(words[3]) : 1));
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("hone-scaling-{}", now());
  const TuneOptions options{.budget = std::stoll(words[2]),
                            .strategy = words[1],
                            .configs = folder,
                            .journal = folder / "journal",
                            .warn = [](const std::string&) {}};
  const DeviceGroup& group = cluster.groups()[0];
  const double start = now(), cpu_start = now(CLOCK_PROCESS_CPUTIME_ID);
  const TuneResult result =
      tune_problem(workload, {}, options, {group.target, *group.evaluator, false});
  const double searching = now() - start - result.seconds.final,
               cpu = now(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
  cluster.release();

  double alone = 0;
  const JournalContents journal = read_journal(result.journal);
  for (const Trial& trial : journal.sections.at(0).trials)
    alone += trial.effort.compile_seconds + trial.effort.measure_seconds;
  std::filesystem::remove_all(folder);
  const int ranks = group.evaluator->devices();
  fmt::print(
      "{} on {} ranks: {} trials of {:.1f} s in all took {:.1f} s, an efficiency of {:.3f}, and "
      "the final {:.1f} s more. "
      "Rank 0 used {:.3f} ms of CPU time a trial. The best is {:.1f} µs\n",
      words[1], ranks, result.evaluated, alone, searching, alone / ranks / searching,
      result.seconds.final, 1000 * cpu / double(result.evaluated), result.best.time_us);
}

}  // namespace
}  // namespace hone::detail

int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "usage: cluster_scaling CACHE.json STRATEGY BUDGET [SLEEP_FACTOR]\n");
    return 2;
  }
  hone::detail::simulate({argv + 1, argv + argc});
}
