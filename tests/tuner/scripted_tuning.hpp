#pragma once

// Tuning with no device: a script says what becomes of each order.

#include "tests/tuner/toys.hpp"
#include "tuner/journal/journal.hpp"
#include "tuner/tuning/tuning.hpp"

namespace hone::test {

/// Configs, each named by its block size.
using Blocks = std::vector<int>;
/// Is given an order's task and its configs.
using Script = std::function<detail::Evaluation(detail::Task, const Blocks&)>;

inline detail::Evaluation timed_at(const std::vector<double>& times_us, double spread_us = 0) {
  detail::Evaluation result{};
  for (const double time : times_us)
    result.timings.push_back({time, time, time, time, spread_us, 9});
  return result;
}

inline detail::Evaluation failed_as(detail::Status status,
                                    std::optional<std::size_t> culprit = {}) {
  detail::Evaluation result{};
  result.status = status;
  result.message = "as scripted";
  result.culprit = culprit;
  return result;
}

/// Each config takes this many µs for each thread of its block, so the smallest is the best.
inline detail::Evaluation timed_by_size(const Blocks& blocks, double us_per_thread = 100) {
  std::vector<double> times;
  for (const int block : blocks) times.push_back(us_per_thread * block);
  return timed_at(times);
}

class ScriptedEvaluator final : public detail::Evaluator {
 public:
  explicit ScriptedEvaluator(Script script) : script_(std::move(script)) {}

  /// The elements of the first argument, in the order that the script is asked about.
  std::int64_t count = 0;
  /// What an order's observers see of its config. That is 0 where they are only opened.
  std::function<detail::Observed(const std::vector<std::string>& observers, int block)> observe;

  [[nodiscard]] int devices() const override { return 1; }
  [[nodiscard]] int capacity() const override { return 1; }
  void wake() override {}
  void begin(const detail::HostData&, const detail::Rules&) override {}
  void set_references(const std::vector<detail::PlanData>&) override {}
  std::vector<detail::Evaluation> poll(double) override { return std::exchange(finished_, {}); }
  void cancel() override { finished_.clear(); }
  void end() noexcept override { finished_.clear(); }

  void submit(detail::Order order) override {
    if (order.task == detail::Task::compile) return;
    Blocks blocks;
    for (const detail::PlanData& plan : order.plans) blocks.push_back(plan.kernels.at(0).block[0]);
    if (order.task != detail::Task::calibrate && !blocks.empty())
      count = order.plans.at(0).slots.at(0).count;
    // A device's peaks would be kept in the user's cache, unless they cannot be measured.
    finished_.push_back(order.task == detail::Task::calibrate ? failed_as(detail::Status::launch)
                                                              : script_(order.task, blocks));
    finished_.back().ticket = order.ticket;
    if (!order.observers.empty())
      finished_.back().observed = observe(order.observers, blocks.empty() ? 0 : blocks[0]);
  }

 private:
  Script script_;
  std::vector<detail::Evaluation> finished_;
};

/// Tries all of these configs on an imagined GPU. The first is the default.
struct ScriptedTuning {
  ScriptedTuning(const Blocks& blocks, Script script) {
    bench.options.warn = [this](const std::string& text) { warnings.push_back(text); };
    ScriptedEvaluator evaluator(std::move(script));
    const detail::Target target{device_profile("h100"), "scripted", "scripted"};
    result = detail::tune_problem(Faulty{.blocks = blocks}, {{"n", std::int64_t{256}}},
                                  bench.options, {target, evaluator, false});
    journal = detail::read_journal(result.journal).sections.at(0);
  }

  Bench bench;
  std::vector<std::string> warnings;
  TuneResult result;
  detail::JournalSection journal;
};

}  // namespace hone::test
