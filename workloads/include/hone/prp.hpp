#pragma once

// The probable-prime test of a Mersenne number: 3, squared p times modulo 2^p - 1.

#include "hone/runtime.hpp"

namespace hone {

struct PrpProblem {
  /// A prime from 5 to 3.4×10^9.
  std::int64_t exponent = 0;
};

/// The number is `length` words, taken in pairs as a matrix of complex numbers with `height` rows.
/// docs/prp.md describes the kernels that the parameters belong to.
struct PrpConfig {
  /// Which of the two kernels finds a block's data in one piece.
  enum class Layout { rows, columns };
  enum class Factors { stored, computed };

  std::int64_t length = 2;
  int height = 1;
  /// If not 1, further passes cut each row into this many.
  int middle = 1;
  /// The columns that a block transforms.
  int columns = 1;
  /// The largest radix of the stage next to the carry, and of a column's other stages.
  int carry_radix = 4;
  int column_radix = 8;
  int column_threads = 32;
  /// The largest radix of the stage next to the squaring, and of a row's other stages.
  int pair_radix = 4;
  int row_radix = 8;
  int row_threads = 32;
  /// Whether the inverse and the forward transform of the columns are one kernel.
  bool fused = false;
  Layout layout = Layout::rows;
  /// The unused tiles after each line of the layout.
  int padding = 0;
  Factors twiddles = Factors::stored;
  Factors weights = Factors::stored;
  /// If not 0, a block's threads take this many rows, then their partners, and so on.
  int interleave = 0;
  Cache column_loads = Cache::normal;
  Cache row_loads = Cache::normal;
  Cache stores = Cache::normal;
};

}  // namespace hone

BOOST_HANA_ADAPT_STRUCT(hone::PrpProblem, exponent);
BOOST_HANA_ADAPT_STRUCT(hone::PrpConfig, length, height, middle, columns, carry_radix, column_radix,
                        column_threads, pair_radix, row_radix, row_threads, fused, layout, padding,
                        twiddles, weights, interleave, column_loads, row_loads, stores);

namespace hone {

struct PrpProgress {
  /// The squarings that are done, and those that will be at the end.
  std::int64_t iteration = 0, iterations = 0;
  /// The last iteration that passed a check, and the low 64 bits of its residue.
  std::int64_t checked_iteration = 0;
  std::uint64_t res64 = 0;
  /// The time of an iteration so far, with the checks and the checkpoints.
  double iteration_us = 0;
};

struct PrpOptions {
  /// The iteration at which to stop. By default the exponent, which is the whole test.
  std::optional<std::int64_t> iterations;
  /// A file to resume from if it exists, and to save after each check. Empty for none.
  std::string checkpoint;
  /// Where a stopped test is saved if `checkpoint` is empty. Empty for nowhere.
  std::string rescue;
  /// Whether Gerbicz's check is on. Round-off is watched either way.
  bool check = true;
  /// The most iterations from one check to the next. By default the time between checks doubles
  /// from some seconds to two minutes.
  std::optional<std::int64_t> check_every;
  /// A round-off error above this, twice in a row, moves the test to a longer transform.
  double max_roundoff = 0.4;
  /// Called at least every 1,000 iterations. If it returns false, the test is checked, saved and
  /// stopped.
  std::function<bool(const PrpProgress&)> progress;
  /// Its `warn` also hears of failed checks, longer transforms and damaged checkpoints.
  LaunchOptions launch;
};

struct PrpResult {
  /// The iteration that was reached, and the one that a checkpoint gave to start from.
  std::int64_t iteration = 0, first_iteration = 0;
  /// The low 64 bits of 3^(2^iteration). Where `iterations` was left to its default and the test
  /// came to its end, those of a ninth of that: GIMPS's type 1 residue, 1 for a probable prime.
  std::uint64_t res64 = 0;
  /// Set if `iteration` is the exponent.
  std::optional<bool> probable_prime;
  /// Whether `progress` ended the test early.
  bool stopped = false;
  /// The time from the first squaring to the last check, divided by the iterations.
  double iteration_us = 0;
  /// The largest round-off error of the iterations that were kept.
  double roundoff = 0;
  /// How often the test went back to its last good state.
  std::int64_t rollbacks = 0;
  /// The config that ran last.
  Choice choice;
};

/// Tests 2^exponent - 1 with the best config that is known, and waits. Throws UsageError for an
/// exponent that is composite or too large for the device, and for a checkpoint that cannot be
/// used. Throws WrongResult if the same iterations fail again and again.
PrpResult prp(const Stream& stream, std::int64_t exponent, const PrpOptions& options = {});

/// The workload: one squaring modulo 2^p - 1. A residue is 32-bit limbs, the lowest first.
/// "prepare" reads `start`, each "main" squares, and "finish" writes `residue` and the largest
/// `roundoff` since "prepare". `failures` counts the Gerbicz checks that the stage "audit" failed.
struct Prp {
  static constexpr auto name = "prp";
  static constexpr auto summary = "probable-prime test of 2^p - 1, by a weighted transform in f64";
  static constexpr auto origin_in_hone = detail::Origin::first_release;
  using Problem = PrpProblem;
  using Config = PrpConfig;
  using Limb = std::uint32_t;

  /// What `run` does.
  PrpOptions test;

  static Problem default_problem(const DeviceInfo& device);
  static Problem normalize(Problem p);
  static std::vector<double> shape(const Problem& p);
  static Arguments arguments(const Problem& p);
  static Work work(const Problem& p);
  static void space(Space<Config>& space, const Problem& p, const DeviceInfo& device);
  static void plan(Plan& plan, const Problem& p, const Config& c, Out<Limb> residue,
                   Out<double> roundoff, Out<std::uint32_t> failures, In<Limb> start);
  static void inputs(const Problem& p, std::span<Limb> residue, std::span<double> roundoff,
                     std::span<std::uint32_t> failures, std::span<Limb> start);
  static Tolerance reference(const Problem& p, std::span<Limb> residue, std::span<double> roundoff,
                             std::span<std::uint32_t> failures, std::span<const Limb> start);

  static std::vector<Option> options();
  [[nodiscard]] Prp open(const Settings& given, Settings& problem) const;
  void run(const Problem& p, Run& run) const;
};

}  // namespace hone
