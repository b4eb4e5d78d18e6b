// The probable-prime test from start to end: when to check and to save, and what to do when a check
// fails.

#include <fmt/format.h>

#include "support/clock.hpp"
#include "support/warn.hpp"
#include "workloads/prp/checkpoint.hpp"
#include "workloads/prp/gerbicz.hpp"
#include "workloads/prp/sizing.hpp"

namespace hone {
namespace mersenne {
namespace {

/// With a checkpoint the first check comes early, so that a short run saves something too.
constexpr double first_check_seconds = 10;
constexpr double first_save_seconds = 1;
constexpr double longest_check_seconds = 120;
constexpr int most_failures_in_a_row = 5;

void check_options(const PrpOptions& options) {
  if (options.iterations.value_or(0) < 0) {
    throw UsageError(fmt::format("{} iterations: valid numbers are 0 and up", *options.iterations));
  }
  if (options.check_every.value_or(1) < 1) {
    throw UsageError(fmt::format("a check every {} iterations: valid numbers are 1 and up",
                                 *options.check_every));
  }
  if (!(options.max_roundoff > 0 && options.max_roundoff < 0.5)) {
    throw UsageError(fmt::format("a round-off limit of {}: valid limits are above 0 and below 0.5",
                                 options.max_roundoff));
  }
}

class MersenneTest {
 public:
  MersenneTest(const Stream& stream, std::int64_t exponent, const PrpOptions& options)
      : stream_(stream),
        options_(options),
        last_(options.iterations.value_or(exponent)),
        state_{exponent, 0, small_residue(exponent, 3)},
        check_seconds_(options.checkpoint.empty() ? first_check_seconds : first_save_seconds) {
    if (!options.checkpoint.empty()) resume();
    bind(options.launch);
    result_.first_iteration = state_.iteration;
  }

  PrpResult run() && {
    begin_ = detail::now();
    while (state_.iteration < last_ && !result_.stopped) advance();
    result_.stopped = state_.iteration < last_;
    result_.iteration = state_.iteration;
    result_.iteration_us = us_per_iteration(state_.iteration);
    result_.res64 = low_64_bits(state_.residue);
    result_.choice = device_->choice();
    if (result_.stopped && !file_ && !options_.rescue.empty()) {
      CheckpointFile(options_.rescue, options_.launch.warn).save(state_);
    }
    if (state_.iteration == state_.exponent) {
      const Residue ninth = divided_by_nine(state_.exponent, state_.residue);
      result_.probable_prime = ninth == small_residue(state_.exponent, 1);
      if (!options_.iterations) result_.res64 = low_64_bits(ninth);
    }
    return std::move(result_);
  }

 private:
  void resume() {
    auto saved = file_.emplace(options_.checkpoint, options_.launch.warn).load(state_.exponent);
    if (!saved) return;
    if (saved->iteration > last_) {
      throw UsageError(fmt::format("{}: is at iteration {}, past the {} that were asked for",
                                   options_.checkpoint, saved->iteration, last_));
    }
    state_ = std::move(*saved);
  }

  void bind(const LaunchOptions& launch) {
    squaring_us_ =
        device_.emplace(stream_, state_.exponent, options_, launch).warm_up_us(state_.residue);
  }

  [[nodiscard]] double us_per_iteration(std::int64_t iteration) const {
    const std::int64_t done = iteration - result_.first_iteration;
    if (done == 0) return squaring_us_;
    return 1e6 * (detail::now() - begin_) / double(done);
  }

  /// By the time, rounded down to one leading digit. A short rest is not left for another check.
  [[nodiscard]] std::int64_t iterations_to_next_check() const {
    const std::int64_t left = last_ - state_.iteration;
    if (options_.check_every) return std::min(*options_.check_every, left);
    const double fitting = std::max(1e6 * check_seconds_ / std::max(squaring_us_, 1.0), 100.0);
    if (double(left) < 1.5 * fitting) return left;
    std::int64_t unit = 100;
    while (double(10 * unit) <= fitting) unit *= 10;
    return static_cast<std::int64_t>(fitting) / unit * unit;
  }

  bool goes_on(std::int64_t done) {
    if (!options_.progress) return true;
    const std::int64_t iteration = state_.iteration + done;
    result_.stopped =
        !options_.progress({iteration, last_, state_.iteration, low_64_bits(state_.residue),
                            us_per_iteration(iteration)});
    return !result_.stopped;
  }

  void advance() {
    auto outcome = device_->run(state_.residue, iterations_to_next_check(),
                                [&](std::int64_t done) { return goes_on(done); });
    if (outcome.residue.empty()) return roll_back(outcome);
    state_.iteration += outcome.iterations;
    state_.residue = std::move(outcome.residue);
    result_.roundoff = std::max(result_.roundoff, outcome.roundoff);
    if (file_) file_->save(state_);
    failures_ = 0;
    was_inaccurate_ = false;
    squaring_us_ = us_per_iteration(state_.iteration);
    check_seconds_ = std::min(2 * check_seconds_, longest_check_seconds);
  }

  /// A fault of the device is gone at the next try, whereas round-off comes again.
  void roll_back(const GerbiczRun::Outcome& outcome) {
    const bool is_inaccurate = !(outcome.roundoff <= options_.max_roundoff);
    const std::string cause =
        fmt::format("exponent {}: {} by iteration {}", state_.exponent,
                    is_inaccurate ? fmt::format("a round-off error of {:.3g}", outcome.roundoff)
                                  : "Gerbicz's check failed",
                    state_.iteration + outcome.iterations);
    ++result_.rollbacks;
    if (++failures_ == most_failures_in_a_row) {
      throw WrongResult(
          fmt::format("{}, and {} tries in a row have failed; iteration {} was the last good one",
                      cause, failures_, state_.iteration));
    }
    const bool lengthens = is_inaccurate && was_inaccurate_;
    was_inaccurate_ = is_inaccurate;
    const std::string remedy =
        lengthens ? fmt::format(" with a longer transform, of {} words", lengthen(cause)) : "";
    detail::warn(options_.launch.warn,
                 fmt::format("{}; going back to iteration {}{}", cause, state_.iteration, remedy));
  }

  std::int64_t lengthen(const std::string& cause) {
    const auto length = std::get<std::int64_t>(device_->choice().config.at("length"));
    PrpConfig longer;
    try {
      // A smaller step would gain too little accuracy to last.
      longer = default_config(state_.exponent, stream_.device().info(), length + length / 50);
    } catch (const UsageError& error) {
      throw WrongResult(fmt::format("{}, twice; {}", cause, error.what()));
    }
    LaunchOptions launch = options_.launch;
    launch.pinned = detail::to_settings(longer);
    bind(launch);
    return longer.length;
  }

  const Stream& stream_;
  const PrpOptions& options_;
  std::int64_t last_;
  /// The last state that passed a check.
  State state_;
  std::optional<CheckpointFile> file_;
  std::optional<GerbiczRun> device_;
  PrpResult result_;
  double begin_ = 0;
  double check_seconds_, squaring_us_ = 0;
  int failures_ = 0;
  bool was_inaccurate_ = false;
};

}  // namespace
}  // namespace mersenne

PrpResult prp(const Stream& stream, std::int64_t exponent, const PrpOptions& options) {
  Prp::normalize({exponent});
  mersenne::check_options(options);
  return mersenne::MersenneTest(stream, exponent, options).run();
}

}  // namespace hone
