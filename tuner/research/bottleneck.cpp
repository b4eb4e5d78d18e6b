#include "tuner/research/bottleneck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone::research {
namespace {

/// A unit that is this busy, in percent, is what bounds a kernel.
constexpr double bounding_percent = 60;
/// A warp's load of 16 bytes a thread touches 16 sectors, and none that is dense touches more.
constexpr double most_dense_sectors = 17;
constexpr double bytes_per_sector = 32;

struct Counted {
  const char *metric, *words;
  bool is_arithmetic = false;
};

constexpr auto units = std::to_array<Counted>({{"dram_pct", "memory"},
                                               {"l2_pct", "the L2 cache"},
                                               {"l1_pct", "the L1 cache and shared memory"},
                                               {"issue_pct", "issuing instructions", true},
                                               {"fma_pct", "the FMA pipe", true},
                                               {"alu_pct", "the integer and logic pipe", true},
                                               {"fp64_pct", "the f64 pipe", true},
                                               {"tensor_pct", "the tensor cores", true}});

constexpr auto stalls =
    std::to_array<Counted>({{"stall_memory_pct", "for loads from memory"},
                            {"stall_memory_queue_pct", "for room in the queue to memory"},
                            {"stall_shared_pct", "for shared memory or special functions"},
                            {"stall_shared_queue_pct", "for room in the queue to shared memory"},
                            {"stall_barrier_pct", "at barriers"},
                            {"stall_fence_pct", "at fences"},
                            {"stall_pipe_pct", "for a busy arithmetic pipe"},
                            {"stall_dependency_pct", "for their own last results"},
                            {"stall_fetch_pct", "for instructions"}});

class Counters {
 public:
  Counters(const Tuning& tuning, const Attempt& attempt) : tuning_(tuning), attempt_(attempt) {}

  [[nodiscard]] Bottleneck bottleneck() const {
    // All that comes from memory passes through the L2 cache, so that is about as busy.
    const bool is_memory_near = at("dram_pct") >= 0.85 * at(most_of(units).metric);
    const Counted& unit =
        &most_of(units) == &units[1] && is_memory_near ? units[0] : most_of(units);
    const double busy = at(unit.metric);
    // Waste does not bound a kernel that is busy with what it has to do anyway.
    const bool is_at_its_limit =
        (unit.is_arithmetic && busy >= bounding_percent) ||
        (at("dram_pct") >= 80 && at("dram_bytes") < 1.25 * tuning_.work.bytes);
    if (!is_at_its_limit) {
      for (const Bottleneck& waste : {spills(), conflicts(busy), scattering()}) {
        if (!waste.cause.empty()) return waste;
      }
    }
    if (busy >= bounding_percent)
      return {unit.words,
              fmt::format("It is bound by {}, at {:.0f}% of the peak.", unit.words, busy)};
    const Counted& stall = most_of(stalls);
    return {"latency",
            fmt::format(
                "It is bound by latency: no unit is over {:.0f}% busy, occupancy is {:.0f}%, and "
                "warps wait {} {:.0f}% of the time.",
                std::ceil(busy), at("achieved_occupancy_pct"), stall.words, at(stall.metric))};
  }

 private:
  [[nodiscard]] double at(const char* metric) const {
    const Setting* value = attempt_.metrics.find(metric);
    return value != nullptr && std::isfinite(std::get<double>(*value)) ? std::get<double>(*value)
                                                                       : 0;
  }

  [[nodiscard]] const Counted& most_of(std::span<const Counted> all) const {
    return *std::ranges::max_element(all, {}, [&](const Counted& own) { return at(own.metric); });
  }

  [[nodiscard]] Bottleneck spills() const {
    const double other = std::max({bytes_per_sector * (at("load_sectors") + at("store_sectors")),
                                   at("dram_bytes") / 2, tuning_.work.bytes});
    const double local = at("local_bytes");
    if (local <= other / 2) return {};
    return {"spills", fmt::format("It is bound by spills: registers and arrays that do not fit "
                                  "move {:.3g} GB through local memory.",
                                  1e-9 * local)};
  }

  [[nodiscard]] Bottleneck conflicts(double busiest) const {
    const double share = at("bank_conflicts") / std::max(at("shared_wavefronts"), 1.0);
    if (share < 0.3 || at("l1_pct") < std::max(0.8 * busiest, 30.0)) return {};
    return {
        "bank conflicts",
        fmt::format(
            "It is bound by bank conflicts, which are {:.0f}% of the passes through shared memory.",
            100 * std::min(share, 1.0))};
  }

  [[nodiscard]] Bottleneck scattering() const {
    for (const std::string access : {"load", "store"}) {
      const double sectors = at((access + "_sectors").c_str()),
                   each = sectors / std::max(at((access + "_requests").c_str()), 1.0);
      if (each < most_dense_sectors || bytes_per_sector * sectors < tuning_.work.bytes) continue;
      return {"uncoalesced access",
              fmt::format("It is bound by uncoalesced {}s: each of a warp's touches {:.0f} sectors "
                          "of memory, where neighbouring floats take 4.",
                          access, each)};
    }
    return {};
  }

  const Tuning& tuning_;
  const Attempt& attempt_;
};

Bottleneck by_rates(const Tuning& tuning, double time_us) {
  const auto percent = [&](double amount, double peak) {
    return peak > 0 ? 1e8 * amount / time_us / peak : 0;
  };
  const double memory = percent(tuning.work.bytes, tuning.peaks.bytes_per_second),
               arithmetic = percent(tuning.work.operations, tuning.arithmetic_peak()),
               most = std::max(memory, arithmetic);
  if (most == 0) return {};
  const char* cause = memory >= arithmetic ? "memory" : "arithmetic";
  if (most >= bounding_percent)
    return {cause, fmt::format("It is bound by {}, at {:.0f}% of the measured peak.", cause, most)};
  return {"",
          fmt::format("It reaches {:.0f}% of the peak of {}, the nearer limit, so something else "
                      "bounds it; on CUDA, `tune --observe counters` shows what.",
                      most, cause)};
}

}  // namespace

Bottleneck bottleneck_of(const Tuning& tuning, const Attempt& attempt) {
  if (!attempt.time_us) return {};
  return attempt.metrics.find("l1_pct") != nullptr ? Counters(tuning, attempt).bottleneck()
                                                   : by_rates(tuning, *attempt.time_us);
}

}  // namespace hone::research
