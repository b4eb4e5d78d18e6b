#include "tuner/tuning/device_probe.hpp"

#include <fmt/format.h>

#include <numeric>

#include "dsl/describe/workload.hpp"
#include "hone/dsl.hpp"
#include "tuner/tuning/data_sets.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/tuner_state.hpp"

namespace hone::detail {
namespace {

/// A block's sum takes shuffles where the device has them, shared memory and a barrier.
struct BlockSums {
  static constexpr std::string_view name = "doctor";
  static constexpr int length = 128;

  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (int, count));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block));
  };

  static Arguments arguments(const Problem& p) {
    return {{"sums", p.count}, {"x", p.count * length}};
  }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo& device) {
    const int block = std::min(length, device.max_block);
    s.choose(&Config::block, {block}, Default{block});
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<int> sums, In<int> x) {
    plan.launch(name, Grid{p.count}, Block{c.block}, [&] {
      Var<int> own("own", 0);
      for (const Index i : range(thread_id(), length, c.block)) own += x[block_id() * length + i];
      const Value<int> sum = group_sum(own, c.block);
      when(thread_id() == 0, [&] { sums[block_id()] = sum; });
    });
  }

  static void inputs(const Problem&, std::span<int>, std::span<int> x) {
    std::iota(x.begin(), x.end(), 0);
  }

  static void reference(const Problem& p, std::span<int> sums, std::span<const int> x) {
    for (int i = 0; i < p.count; ++i)
      sums[i] = std::reduce(x.begin() + i * length, x.begin() + (i + 1) * length);
  }
};

Evaluation run_block_sums(const DeviceGroup& group) {
  const DeviceInfo& device = group.target.device;
  const Workload workload = BlockSums{};
  const Settings problem = workload.problem({{"count", 8}}, device);
  const TuneOptions options;
  Job job{workload, problem, device, options, workload.space(problem, device), *group.evaluator};
  job.evaluator.wake();
  const DataSets data(job, argument_slots(workload, problem),
                      {CacheState::warm, options.timeout_seconds, {}, compile_limit(options)}, {});
  Order order = Job::verification(make_plan(workload, problem, job.space.complete({}), device),
                                  host_reference, {0, 1, 1});
  // A binary from the cache would say nothing of the compiler.
  order.as_production = false;
  return job.evaluate({std::move(order)})[0];
}

}  // namespace

std::string probe_device(const std::string& id) {
  try {
    const Tuner tuner(TunerOptions{id, 1, false});
    const Evaluation result = run_block_sums(tuner.state().cluster.groups().at(0));
    return result.status == Status::ok
               ? ""
               : fmt::format("fails ({}): {}", to_string(result.status), result.message);
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace hone::detail
