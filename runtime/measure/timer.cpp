#include "runtime/measure/timer.hpp"

#include <algorithm>

#include "hone/dsl/control.hpp"
#include "hone/dsl/threads.hpp"
#include "support/clock.hpp"

namespace hone {

std::string_view to_string(CacheState state) { return state == CacheState::cold ? "cold" : "warm"; }

namespace detail {
namespace {

/// Reads several times the cache's size. Reading leaves it full of clean lines, whereas writing
/// would make the timed kernel pay for their write-back. NVIDIA's OpenCL reports the wrong cache,
/// hence the floor for GPUs.
PlanData eviction_plan(const DeviceInfo& device) {
  const std::int64_t least = device.kind == DeviceKind::gpu ? 256 << 20 : 1 << 20;
  return reading_plan(device, std::max(4 * device.cache_bytes, least));
}

/// How many launches the host can queue while the holding kernel runs once.
constexpr int launches_per_hold = 8;

/// Keeps one thread busy for some tens of microseconds, and touches no memory.
PlanData holding_plan(const DeviceInfo& device) {
  constexpr int rounds = 4000;
  Plan plan(device, {});
  const auto sink = plan.scratch<std::uint32_t>("sink", 1);
  plan.launch("hold", Grid{1}, Block{1}, [&] {
    Var<std::uint32_t> state("state", 1);
    for ([[maybe_unused]] const Index i : range(argument("rounds", rounds), Unroll{1})) {
      state = state * state + 3;
    }
    when(state == 0, [&] { sink[0] = 0; });
  });
  return std::move(plan).data();
}

}  // namespace

PlanData reading_plan(const DeviceInfo& device, std::int64_t wanted_bytes) {
  constexpr int width = 4;
  constexpr int chunk = 4;
  const int block = std::min(256, device.max_block);
  const std::int64_t bytes =
      std::min({wanted_bytes, device.memory_bytes / 8, device.max_allocation_bytes});
  const std::int64_t blocks = bytes / (4 * width * chunk * block);
  Plan plan(device, {});
  const auto zeros = plan.counters("zeros", blocks * width * chunk * block);
  plan.launch("evict", Grid{blocks}, Block{block}, [&] {
    Value<std::uint32_t> seen = 0;
    for (int i = 0; i < chunk; ++i) {
      const Index first = ((block_id() * chunk + i) * block + thread_id()) * width;
      for (const auto& word : zeros.load(first, width)) seen = seen | word;
    }
    when(seen != 0, [&] { zeros[0] = 0; });
  });
  return std::move(plan).data();
}

CacheState cache_state_for(const DeviceInfo& device, std::optional<CacheState> chosen) {
  return chosen.value_or(device.kind == DeviceKind::gpu ? CacheState::cold : CacheState::warm);
}

Timer::Timer(Stream stream)
    : stream_(std::move(stream)),
      context_(stream_.device().context()),
      stopwatch_(context_.create_stopwatch()) {}

void Timer::prepare(CacheState cache) {
  if (!evictor_ && cache == CacheState::cold)
    evictor_.emplace(context_, eviction_plan(context_.info));
  if (!holder_ && context_.info.kind == DeviceKind::gpu)
    holder_.emplace(context_, holding_plan(context_.info));
}

void Timer::evict() {
  prepare(CacheState::cold);
  evictor_->call(stream_.native(), {});
}

std::vector<double> Timer::sample(Executable& executable, RawArguments arguments, int repeats,
                                  CacheState cache) {
  const auto& stages = executable.plan().stages;
  const auto launches = std::ssize(std::ranges::find(stages, main_stage, &Stage::name)->launches);
  prepare(cache);
  // Drops laps that a failed launch has left.
  stopwatch_->collect();
  for (int i = 0; i < repeats; ++i) {
    if (holder_ && (cache == CacheState::warm || launches > 1)) {
      holder_->run(stream_.native(), main_stage, {}, 1 + launches / launches_per_hold);
    }
    if (cache == CacheState::cold) evict();
    stopwatch_->start(stream_.native());
    executable.run(stream_.native(), main_stage, arguments, 1, stopwatch_.get());
    stopwatch_->stop(stream_.native());
  }
  return stopwatch_->collect();
}

void Timer::warm_up(Executable& executable, RawArguments arguments, double microseconds) {
  const double end = now() + 1e-6 * microseconds;
  do {
    executable.run(stream_.native(), main_stage, arguments);
    stream_.synchronize();
  } while (now() < end);
}

}  // namespace detail
}  // namespace hone
