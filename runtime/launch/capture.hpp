#pragma once

// Saving one launch of each problem, as LaunchOptions::capture asks.

#include "runtime/launch/chooser.hpp"

namespace hone::detail {

/// For one bound problem. Safe to use from many threads.
class Capturer {
 public:
  explicit Capturer(Chooser& chooser)
      : chooser_(chooser), is_due_(!chooser.options.capture.folder.empty()) {}

  /// To be called ahead of each launch, with arguments that have been checked. The symbols are
  /// those of a tile kernel. What cannot be saved gives a warning.
  void note(const Stream& stream, const Settings& problem, RawArguments arguments,
            std::span<const std::int64_t> symbols = {}) {
    if (is_due_.load(std::memory_order_relaxed)) [[unlikely]]
      consider(stream, problem, arguments, symbols);
  }

 private:
  void consider(const Stream& stream, const Settings& problem, RawArguments arguments,
                std::span<const std::int64_t> symbols);

  Chooser& chooser_;
  std::atomic<bool> is_due_;
  std::atomic<std::int64_t> launches_ = 0;
};

}  // namespace hone::detail
