#include "tuner/search/measures.hpp"

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

}  // namespace

std::optional<double> microseconds_in(std::string_view unit) {
  std::string word = lower(trim(unit));
  for (const std::string_view ending : {"seconds", "second", "secs", "sec", "s"}) {
    if (!word.ends_with(ending)) continue;
    word.resize(word.size() - ending.size());
    if (word.empty()) return 1e6;
    // Published T4 files have "miliseconds".
    if (is_among(word, {"m", "milli", "mili"})) return 1e3;
    if (is_among(word, {"u", "µ", "μ", "micro"})) return 1;
    if (is_among(word, {"n", "nano"})) return 1e-3;
    break;
  }
  return std::nullopt;
}

double microseconds_per(std::string_view unit) {
  if (const auto factor = microseconds_in(trim(unit).empty() ? "ms" : unit)) return *factor;
  throw UsageError(
      fmt::format("the time unit '{:.60}' is unknown; valid units: seconds, "
                  "milliseconds, microseconds, nanoseconds",
                  unit));
}

bool names_the_time(std::string_view measurement) {
  return is_among(lower(measurement), {"time", "runtime", "runtimes", "duration", "totalduration"});
}

std::optional<bool> is_maximized(std::string_view objective) {
  const std::string name = lower(objective);
  if (is_among(name, {"energy", "cost", "loss"}) || name.ends_with("_energy")) return false;
  if (is_among(name, {"fitness", "gflops", "tflops", "gflop/s", "tflop/s", "gb/s", "tb/s",
                      "gflops/w", "tflops/w", "gflop/j", "tflop/j"}))
    return true;
  return std::nullopt;
}

}  // namespace hone::detail
