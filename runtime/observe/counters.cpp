#include "runtime/observe/counters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

constexpr const char* kernel_time = "gpu__time_duration.sum";
constexpr double sector_bytes = 32;
/// Hit rates and stalls differ by a few percent from one to the next.
constexpr std::size_t readings = 5;

constexpr auto standard_counters = std::to_array<CounterName>({
    {"dram_pct", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"dram_bytes", "dram__bytes.sum"},
    {"l2_pct", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"l2_hit_pct", "lts__t_sector_hit_rate.pct"},
    {"l1_pct", "l1tex__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"issue_pct", "sm__issue_active.avg.pct_of_peak_sustained_elapsed"},
    {"fma_pct", "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"alu_pct", "sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"fp64_pct", "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"tensor_pct", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"achieved_occupancy_pct", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"bank_conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {"shared_wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"},
    {"load_requests", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"load_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"store_requests", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {"store_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {"local_bytes", "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", sector_bytes},
    {"local_bytes", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", sector_bytes},
    {"stall_memory_pct", "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct"},
    {"stall_memory_queue_pct", "smsp__warp_issue_stalled_lg_throttle_per_warp_active.pct"},
    {"stall_shared_pct", "smsp__warp_issue_stalled_short_scoreboard_per_warp_active.pct"},
    {"stall_shared_queue_pct", "smsp__warp_issue_stalled_mio_throttle_per_warp_active.pct"},
    {"stall_barrier_pct", "smsp__warp_issue_stalled_barrier_per_warp_active.pct"},
    {"stall_fence_pct", "smsp__warp_issue_stalled_membar_per_warp_active.pct"},
    {"stall_pipe_pct", "smsp__warp_issue_stalled_math_pipe_throttle_per_warp_active.pct"},
    {"stall_dependency_pct", "smsp__warp_issue_stalled_wait_per_warp_active.pct"},
    {"stall_fetch_pct", "smsp__warp_issue_stalled_no_instruction_per_warp_active.pct"},
});

/// Without the least and the greatest. A median would jump where a counter has two usual values.
Settings trimmed_means(std::span<const Settings> all) {
  Settings means;
  for (const Settings::Item& item : all.front()) {
    std::vector<double> values;
    for (const Settings& own : all) {
      if (const Setting* value = own.find(item.name)) values.push_back(std::get<double>(*value));
    }
    std::ranges::sort(values);
    const int cut = values.size() > 2 ? 1 : 0;
    means.set(item.name, std::reduce(values.begin() + cut, values.end() - cut) /
                             double(std::ssize(values) - 2 * cut));
  }
  return means;
}

}  // namespace

std::span<const CounterName> counter_names() { return standard_counters; }

Settings combined_counters(const std::vector<std::string>& names,
                           const std::vector<std::vector<double>>& kernels) {
  Settings all;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool is_count = names[i].ends_with(".sum");
    double sum = 0, time = 0;
    for (const std::vector<double>& kernel : kernels) {
      // A ratio is NaN for a kernel that does none of what it counts.
      if (!std::isfinite(kernel[i])) continue;
      sum += is_count ? kernel[i] : kernel[i] * kernel[0];
      time += kernel[0];
    }
    if (time > 0) all.set(names[i], is_count ? sum : sum / time);
  }
  return all;
}

CounterMeter::CounterMeter(Context& context, bool standard, std::vector<std::string> named)
    : standard_(standard), named_(std::move(named)) {
  std::vector<std::string> wanted{kernel_time};
  const auto want = [&](const std::string& name) {
    if (std::ranges::count(wanted, name) == 0) wanted.push_back(name);
  };
  for (const std::string& name : named_) want(name);
  for (const CounterName& name : standard_counters) {
    if (standard_) want(name.in_cupti);
  }
  reader_ = context.create_counter_reader(wanted);
  for (const std::string& name : named_) {
    if (std::ranges::count(reader_->names(), name) > 0) continue;
    throw UsageError(fmt::format(
        "CUPTI has no metric '{}' on {}. `ncu --query-metrics` lists them, and each needs an "
        "ending such as .sum",
        name, context.info.name));
  }
}

Settings CounterMeter::measure(Timer& timer, Executable& executable, RawArguments arguments,
                               CacheState cache, const std::function<void()>& before_run) {
  const Stream& stream = timer.stream();
  const auto run = [&] {
    before_run();
    executable.run(stream.native(), main_stage, arguments);
    stream.synchronize();
  };
  const auto evict = [&] {
    timer.evict();
    stream.synchronize();
  };
  const auto& stages = executable.plan().stages;
  const std::size_t kernels = std::ranges::find(stages, main_stage, &Stage::name)->launches.size();
  timer.prepare(cache);
  std::array<Settings, readings> taken;
  for (Settings& own : taken) {
    own = combined_counters(
        reader_->names(),
        reader_->read(kernels, [&] { cache == CacheState::cold ? evict() : run(); }, run));
  }
  const Settings counted = trimmed_means(taken);

  Settings metrics;
  const auto add = [&](std::string_view metric, std::string_view in_cupti, double scale) {
    const Setting *value = counted.find(in_cupti), *before = metrics.find(metric);
    if (value == nullptr) return;
    metrics.set(metric, scale * std::get<double>(*value) +
                            (before != nullptr ? std::get<double>(*before) : 0));
  };
  for (const CounterName& name : standard_counters) {
    if (standard_) add(name.metric, name.in_cupti, name.scale);
  }
  for (const std::string& name : named_) add(name, name, 1);
  return metrics;
}

}  // namespace hone::detail
