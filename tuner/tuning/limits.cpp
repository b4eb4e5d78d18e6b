#include "tuner/tuning/limits.hpp"

#include <algorithm>

#include "tuner/evaluate/process.hpp"

namespace hone::detail {

double compile_limit(const TuneOptions& options) {
  if (options.compile_timeout_seconds) return *options.compile_timeout_seconds;
  // Whoever shortens the timeout wants quick verdicts.
  const double timeout = options.timeout_seconds;
  return timeout < TuneOptions().timeout_seconds ? timeout
                                                 : std::max(timeout, usual_compile_seconds);
}

double limit_on(const Trial& trial, const TuneOptions& options) {
  return trial.message.starts_with(compile_timeout_mark) ? compile_limit(options)
                                                         : options.timeout_seconds;
}

Watch watch_for_stop(const TuneOptions& options) {
  return Watch([&options] {
    if (options.should_stop && options.should_stop()) throw Stopped();
  });
}

}  // namespace hone::detail
