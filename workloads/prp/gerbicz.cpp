#include "workloads/prp/gerbicz.hpp"

#include <algorithm>
#include <cmath>

#include "support/clock.hpp"
#include "workloads/prp/geometry.hpp"
#include "workloads/prp/stages.hpp"

namespace hone::mersenne {
namespace {

constexpr std::int64_t longest_block = 1000;
/// What the product costs after each block, in squarings.
constexpr double block_cost = 3;

/// The check costs one block of squarings. A length near the best that divides the run is better
/// still, since what is left over needs a check of its own.
std::int64_t block_length(std::int64_t iterations) {
  const std::int64_t best =
      std::min({static_cast<std::int64_t>(std::sqrt(block_cost * double(iterations))), iterations,
                longest_block});
  for (std::int64_t apart = 0; apart <= best / 2; ++apart) {
    if (iterations % (best - apart) == 0) return best - apart;
    if (best + apart <= longest_block && iterations % (best + apart) == 0) return best + apart;
  }
  return best;
}

}  // namespace

GerbiczRun::GerbiczRun(const Stream& stream, std::int64_t exponent, const PrpOptions& options,
                       const LaunchOptions& launch)
    : stream_(stream),
      checks_(options.check),
      max_roundoff_(options.max_roundoff),
      bound_(Launcher<Prp>({}, launch).bind(stream.device(), {exponent})),
      residue_(stream.device(), limb_count(exponent)),
      start_(stream.device(), limb_count(exponent)),
      roundoff_(stream.device(), 1),
      failures_(stream.device(), 1) {}

void GerbiczRun::queue(std::string_view name, std::int64_t repeats) {
  bound_.run(stream_, name, repeats, residue_, roundoff_, failures_, start_);
}

void GerbiczRun::load(const Residue& residue, std::string_view stage) {
  start_.upload(stream_, residue);
  queue(stage);
}

Residue GerbiczRun::store() {
  queue(stage::store);
  return residue_.download(stream_);
}

double GerbiczRun::roundoff() {
  queue(stage::report);
  return roundoff_.download(stream_)[0];
}

double GerbiczRun::warm_up_us(const Residue& start) {
  constexpr int timed = 4;
  load(start, stage::prepare);
  for (const std::string_view name : {stage::square, stage::keep, stage::multiply, stage::store})
    queue(name);
  roundoff();
  const double begin = detail::now();
  queue(stage::square, timed);
  stream_.synchronize();
  return 1e6 * (detail::now() - begin) / timed;
}

/// Both ends come from the host again, so that what is checked is what the host holds.
bool GerbiczRun::check(const Residue& start, const Residue& end, std::int64_t block) {
  load(end, stage::load);
  queue(stage::multiply);
  const Residue product = store();
  queue(stage::swap);
  queue(stage::square, block);
  queue(stage::keep);
  load(start, stage::load);
  queue(stage::multiply);
  // No power of 3 is zero, and zero would pass.
  return store() == product &&
         std::ranges::any_of(product, [](Prp::Limb limb) { return limb != 0; });
}

GerbiczRun::Outcome GerbiczRun::run(const Residue& start, std::int64_t most,
                                    const std::function<bool(std::int64_t)>& goes_on) {
  const std::int64_t block = block_length(most);
  Outcome outcome;
  const auto is_accurate = [&] {
    outcome.roundoff = roundoff();
    return outcome.roundoff <= max_roundoff_;
  };
  load(start, stage::prepare);
  do {
    if (checks_) queue(outcome.iterations == 0 ? stage::keep : stage::accumulate);
    queue(stage::square, block);
    outcome.iterations += block;
    if (!is_accurate()) return outcome;
  } while (goes_on(outcome.iterations) && outcome.iterations + block <= most);

  Residue end = store();
  const bool agrees = !checks_ || check(start, end, block);
  if (is_accurate() && agrees) outcome.residue = std::move(end);
  return outcome;
}

}  // namespace hone::mersenne
