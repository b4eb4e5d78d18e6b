// What `hone run prp` takes and prints.

#include <fmt/format.h>

#include <filesystem>

#include "hone/prp.hpp"

namespace hone {
namespace {

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds, 1e15));
  const std::string clock =
      fmt::format("{}:{:02}:{:02}", whole / 3600 % 24, whole / 60 % 60, whole % 60);
  return whole < 86400 ? clock : fmt::format("{} d {}", whole / 86400, clock);
}

std::string progress_text(const PrpProgress& now) {
  return fmt::format(
      "{} of {}, {:.1f} µs each, {} left; {:016x} at {}", now.iteration, now.iterations,
      now.iteration_us,
      duration_text(1e-6 * now.iteration_us * double(now.iterations - now.iteration)), now.res64,
      now.checked_iteration);
}

/// A name in the working folder that no earlier run has saved to.
std::string rescue_path(std::int64_t exponent) {
  std::string path = fmt::format("prp-{}.checkpoint", exponent);
  std::error_code unknown;
  for (int number = 2; std::filesystem::exists(path, unknown); ++number) {
    path = fmt::format("prp-{}-{}.checkpoint", exponent, number);
  }
  return path;
}

}  // namespace

std::vector<Option> Prp::options() {
  return {
      {"iters", "N", "stop after N squarings (default: the whole test)"},
      {"checkpoint", "FILE", "resume from this file if it exists, and save to it after each check"},
      {"check-every", "N",
       "the most squarings between two checks (default: up to two minutes' worth)"},
      {"no-check", "", "turn Gerbicz's check off"}};
}

Prp Prp::open(const Settings& given, Settings&) const {
  Prp opened = *this;
  const auto parsed = [&]<class T>(const std::string& option, const T& like) -> std::optional<T> {
    const Setting* value = given.find(option);
    if (value == nullptr) return std::nullopt;
    return std::get<T>(parse_setting("--" + option, to_string(*value), like));
  };
  if (const auto count = parsed("iters", std::int64_t{})) opened.test.iterations = count;
  if (const auto count = parsed("check-every", std::int64_t{})) opened.test.check_every = count;
  if (const auto off = parsed("no-check", false)) opened.test.check = !*off;
  if (const Setting* path = given.find("checkpoint")) opened.test.checkpoint = to_string(*path);
  return opened;
}

void Prp::run(const Problem& p, Run& run) const {
  PrpOptions options = test;
  options.launch = run.launch_options();
  options.rescue = rescue_path(p.exponent);
  options.progress = [&](const PrpProgress& now) {
    run.progress(progress_text(now));
    return !run.interrupted();
  };
  // Ctrl-C before the first block is done must be held back too.
  run.interrupted();
  const PrpResult result = prp(run.stream(), p.exponent, options);
  if (result.stopped) {
    throw Error(fmt::format(
        "stopped at iteration {}, whose residue is {:016x}; to go on, give --checkpoint {}",
        result.iteration, result.res64,
        options.checkpoint.empty() ? options.rescue : options.checkpoint));
  }
  const double us = result.iteration_us;
  run.report(result.choice,
             {.median_us = us, .best_us = us, .mean_us = us, .worst_us = us, .repeats = 1});
  if (!options.check) run.set_unchecked();
  run.result("res64", fmt::format("{:016x}", result.res64));
  if (result.probable_prime) run.result("probable_prime", *result.probable_prime);
  run.result("iterations", result.iteration);
  run.result("resumed_from", result.first_iteration);
  run.result("checked", options.check);
  run.result("roundoff", result.roundoff);
  run.result("rollbacks", result.rollbacks);
}

}  // namespace hone
