#pragma once

// What a launcher knows of the online tuner, which lies in a later layer.

#include "runtime/launch/chooser.hpp"

namespace hone {
namespace detail {

/// Sees each launch of one launcher first. Safe to use from many threads.
class LaunchWatch {
 public:
  virtual ~LaunchWatch() = default;
  /// Whether it has made the launch itself. `hash` is that of the key's words.
  virtual bool launch(const Stream& stream, const ProblemKey& key, std::uint64_t hash,
                      RawArguments arguments) = 0;
  /// The config that has taken over the problem, if one has.
  virtual std::optional<Choice> choice(Device device, const Settings& problem) = 0;
  /// Ends its tuning, and waits for that. Launches that are under way may still use it.
  virtual void abandon() = 0;
};

}  // namespace detail

class LaunchOptions::Online {
 public:
  virtual ~Online() = default;
  /// Throws UsageError for options that do not go with it.
  virtual std::shared_ptr<detail::LaunchWatch> watch(std::shared_ptr<detail::Chooser> chooser) = 0;
};

}  // namespace hone
