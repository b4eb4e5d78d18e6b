#include "tuner/ranges/domain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "dsl/describe/coordinates.hpp"
#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/verify/host_data.hpp"
#include "support/reading.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr int most_draws = 5000;
constexpr std::int64_t largest_size = std::int64_t{1} << 56;
constexpr int most_range_configs = 256;

/// The multiple of `step` within the bounds that is nearest to 2^octaves, and if need be odd.
std::int64_t size_near(const SizeRange::Bounds& bounds, double octaves, std::int64_t step,
                       bool odd) {
  step = std::lcm(step, bounds.multiple_of);
  std::int64_t least = ceil_div(bounds.low, step), most = bounds.high / step;
  if (least > most) return size_near(bounds, octaves, 1, odd);
  if (odd && most - least > 8) {
    least |= least > 2 ? 1 : 0;
    most -= 1 - most % 2;
  }
  const double wanted = std::min(std::exp2(octaves) / double(step), double(largest_size));
  const std::int64_t steps = std::llround(wanted);
  return step * std::clamp<std::int64_t>(steps | (odd && steps > 2 ? 1 : 0), least, most);
}

/// Real sizes are most often round. But a search on a round one finds configs that need alignment,
/// and on another it finds those that serve both.
Sizes independent_sizes(const SizeRange& range, Random& random) {
  const bool is_round = random.below(3) == 0;
  Sizes sizes;
  for (const SizeRange::Bounds& bounds : range.sizes) {
    const double octaves =
        std::lerp(std::log2(double(bounds.low)), std::log2(double(bounds.high)), random.uniform());
    const int zeros = is_round ? std::min(int(octaves) - 1, 3 + int(random.below(5))) : 0;
    sizes.push_back(size_near(bounds, octaves, 1 << std::max(zeros, 0), false));
  }
  return sizes;
}

/// A size whose default is another, as attention's keys follow its queries, often is that other.
Sizes any_sizes(const Settings& defaults, const SizeRange& range, Random& random) {
  Sizes sizes = independent_sizes(range, random);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto* name = std::get_if<std::string>(defaults.find(range.sizes[i].name));
    if (name == nullptr) continue;
    const auto other = std::ranges::find(range.sizes, *name, &SizeRange::Bounds::name);
    if (other == range.sizes.end() || random.below(3) != 0) continue;
    const double octaves = std::log2(double(sizes[other - range.sizes.begin()]));
    sizes[i] = size_near(range.sizes[i], octaves, 1, false);
  }
  return sizes;
}

void check_bounds(const WorkloadModel& model, const SizeRange& range) {
  std::vector<ProblemField> sizes = model.fields;
  std::erase_if(sizes, [](const ProblemField& field) { return !field.is_size(); });
  if (range.sizes.empty())
    throw UsageError(
        fmt::format("a range needs bounds for a size; valid sizes: {}", join_names(sizes)));
  for (const auto& [name, low, high, multiple_of] : range.sizes) {
    if (std::ranges::count(sizes, name, &ProblemField::name) == 0)
      throw UsageError(
          fmt::format("'{}' cannot have a range; valid sizes: {}", name, join_names(sizes)));
    if (std::ranges::count(range.sizes, name, &SizeRange::Bounds::name) > 1 ||
        range.problem.find(name) != nullptr)
      throw UsageError(fmt::format("the range gives '{}' twice", name));
    if (low < 1 || high > largest_size || multiple_of < 1 || multiple_of > largest_size ||
        ceil_div(low, multiple_of) > high / multiple_of) {
      throw UsageError(
          fmt::format("{}={}..{} in steps of {}: a range goes upwards, within 1 to 2^56, and holds "
                      "a multiple of its step",
                      name, low, high, multiple_of));
    }
  }
  if (range.min_bytes < 0 || range.max_bytes.value_or(INT64_MAX) < range.min_bytes)
    throw UsageError("a range's least bytes must be from 0 up to its most");
  if (range.max_configs < 1 || range.max_configs > most_range_configs)
    throw UsageError(
        fmt::format("a range has 1 to {} configs, not {}", most_range_configs, range.max_configs));
  if (!(range.weight > 0) || !std::isfinite(range.weight))
    throw UsageError("a range's weight must be above 0 and finite");
}

/// What its problems share. It takes a few of them, since the workload may fill a field in.
Settings fields_without_sizes(const Workload& workload, const SizeRange& range,
                              const DeviceInfo& device) {
  constexpr int enough = 8;
  Random random(0);
  std::optional<Settings> shared;
  std::string reason;
  for (int draw = 0, found = 0; draw < most_draws && found < enough; ++draw) {
    Settings problem, own;
    try {
      problem = problem_at(workload, range, independent_sizes(range, random), device);
    } catch (const UsageError& error) {
      reason = error.what();
      continue;
    }
    ++found;
    for (const auto& [name, value] : problem) {
      const auto field = std::ranges::find(workload.model().fields, name, &ProblemField::name);
      const bool is_stride = field != workload.model().fields.end() && field->is_stride;
      if (std::ranges::count(range.sizes, name, &SizeRange::Bounds::name) > 0) continue;
      own.set(name, is_stride ? range.problem.at(name) : value);
      if (!shared || same_value(shared->at(name), own.at(name))) continue;
      throw UsageError(
          fmt::format("{}: '{}' changes with the sizes. Give it a value or a range, or list it in "
                      "`stride_fields`",
                      workload.name(), name));
    }
    shared = std::move(own);
  }
  if (!shared) throw UsageError(reason);
  return *shared;
}

}  // namespace

SizeRange whole_range(const Workload& workload, const SizeRange& given, const DeviceInfo& device) {
  const WorkloadModel& model = workload.model();
  SizeRange range = given;
  reading(workload.name(), [&] {
    check_bounds(model, range);
    for (const ProblemField& field : model.fields) {
      const Setting* kind = given.problem.find(field.name);
      if (!field.is_stride) continue;
      range.problem.set(field.name, enumerator_names<StrideClass>().at(
                                        kind != nullptr ? word_of(field, *kind) : 0));
    }
  });
  std::ranges::sort(range.sizes, {}, [&](const SizeRange::Bounds& bounds) {
    return std::ranges::find(model.fields, bounds.name, &ProblemField::name);
  });
  range.problem = fields_without_sizes(workload, range, device);
  if (!PlacedRange::of(model, range))
    throw UsageError(
        fmt::format("{}: a range has up to {} fields", workload.name(), most_range_fields));
  return range;
}

Domain::Domain(const Workload& workload, SizeRange whole, const DeviceInfo& device,
               std::vector<Sample> recorded)
    : range(std::move(whole)),
      workload_(workload),
      device_(device),
      placed_(PlacedRange::of(workload.model(), range).value()),
      defaults_(workload.model().default_problem(device).value_or(Settings())),
      recorded_(std::move(recorded)) {
  std::erase_if(recorded_, [&](const Sample& own) { return !bytes_of(own.sizes); });
  // The inputs or the reference of a huge problem would take all the time.
  const bool is_gpu = device.kind == DeviceKind::gpu;
  of_largest_ = limits_near(is_gpu ? Limits{0x1p31, 0x1p42} : Limits{0x1p28, 0x1p36});
  of_samples_ = is_gpu ? limits_near({0x1p29, 0x1p40}) : of_largest_;
  of_corners_ = is_gpu ? limits_near({0x1p27, 0x1p37}) : of_largest_;
}

Domain::Limits Domain::limits_near(Limits usual) const {
  if (range.max_bytes || !recorded_.empty())
    return {double(range.max_bytes.value_or(INT64_MAX)), HUGE_VAL};
  Sizes least;
  for (const SizeRange::Bounds& bounds : range.sizes)
    least.push_back(size_near(bounds, 0, 1, false));
  const auto bytes = bytes_of(least);
  // With a limit below, the least problem is another, and its work is not known.
  const bool is_known = bytes && double(range.min_bytes) <= *bytes;
  return {std::max({usual.bytes, 4 * bytes.value_or(0), 4 * double(range.min_bytes)}),
          is_known ? std::max(usual.operations, 8 * operations_of(least)) : HUGE_VAL};
}

double Domain::operations_of(const Sizes& sizes) const {
  return work_of(workload_, problem(sizes)).operations;
}

bool Domain::is_within(const Limits& limits, const Sizes& sizes, std::string* reason) const {
  const auto bytes = bytes_of(sizes, reason);
  if (!bytes) return false;
  if (reason != nullptr) *reason = fmt::format("one has {} bytes", *bytes);
  return *bytes <= limits.bytes && operations_of(sizes) <= limits.operations;
}

Settings Domain::problem(const Sizes& sizes) const {
  return problem_at(workload_, range, sizes, device_);
}

std::optional<Sizes> Domain::sizes_of(const Settings& problem) const {
  if (!placed_.contains(workload_.model().coordinates(problem))) return std::nullopt;
  Sizes sizes;
  for (const auto& bounds : range.sizes)
    sizes.push_back(std::get<std::int64_t>(problem.at(bounds.name)));
  return sizes;
}

std::optional<double> Domain::bytes_of(const Sizes& sizes, std::string* reason) const {
  try {
    const Settings own = problem(sizes);
    check_memory(argument_slots(workload_, own), device_);
    return workload_.model().coordinates(own).bytes;
  } catch (const UsageError& error) {
    if (reason != nullptr) *reason = error.what();
    return std::nullopt;
  }
}

/// As the workload has them, which may round.
std::optional<Sizes> Domain::accepted(const Sizes& sizes, std::string& reason) const {
  return is_within(of_samples_, sizes, &reason) ? sizes_of(problem(sizes)) : std::nullopt;
}

Sizes Domain::draw(Random& random) const {
  if (!recorded_.empty()) {
    double total = 0;
    const Sample* chosen = recorded_.data();
    for (const Sample& own : recorded_) {
      total += own.weight;
      if (random.uniform() * total < own.weight) chosen = &own;
    }
    return chosen->sizes;
  }
  std::string reason;
  for (int draw = 0; draw < most_draws; ++draw) {
    if (auto sizes = accepted(any_sizes(defaults_, range, random), reason)) return *sizes;
  }
  throw UsageError(
      fmt::format("{}: of {} random problems in {}, none is valid and within its limits: {}",
                  workload_.name(), most_draws, describe(range), reason));
}

Sizes Domain::example() const {
  Random random(0);
  return draw(random);
}

std::vector<Sample> Domain::population() const {
  constexpr std::size_t enough = 2000;
  if (!recorded_.empty()) return recorded_;
  Random random(0);
  std::string reason;
  std::vector<Sample> drawn;
  for (int draw = 0; draw < most_draws && drawn.size() < enough; ++draw) {
    if (auto sizes = accepted(any_sizes(defaults_, range, random), reason))
      drawn.push_back({*sizes});
  }
  return drawn;
}

Sizes Domain::less_aligned(Sizes sizes, std::int64_t step) const {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::int64_t own = std::lcm(step, range.sizes[i].multiple_of);
    if (sizes[i] % (2 * own) == 0 && sizes[i] >= 8 * own) sizes[i] -= own;
  }
  return sizes;
}

/// A corner has 0 for a size's lower bound and 1 for its upper. It moves towards the smallest or
/// the largest problem, as far as it must.
Sizes Domain::moved_within(const Limits& limits, const std::vector<double>& corner,
                           std::int64_t step) const {
  const auto moved = [&](double goal, double share) {
    Sizes sizes;
    for (std::size_t i = 0; i < corner.size(); ++i) {
      const SizeRange::Bounds& bounds = range.sizes[i];
      const double octaves =
          std::lerp(std::log2(double(bounds.low)), std::log2(double(bounds.high)),
                    std::lerp(corner[i], goal, share));
      sizes.push_back(size_near(bounds, octaves, step, true));
    }
    return sizes;
  };
  const auto bytes = [&](const Sizes& sizes) { return bytes_of(sizes).value_or(HUGE_VAL); };
  const bool grows = bytes(moved(0, 0)) < double(range.min_bytes);
  const double goal = grows ? 1 : 0;
  const auto fits = [&](double share) {
    const Sizes own = moved(goal, share);
    return grows ? bytes(own) >= double(range.min_bytes) : is_within(limits, own);
  };
  double outside = 0, inside = fits(0) ? 0 : 1;
  while (inside - outside > 1e-3) {
    const double middle = (outside + inside) / 2;
    (fits(middle) ? inside : outside) = middle;
  }
  return moved(goal, inside);
}

std::vector<Sizes> Domain::edges(std::int64_t step) const {
  constexpr std::size_t most_whole = 4;
  const std::size_t count = range.sizes.size();
  std::set<Sizes> found;
  for (std::uint64_t number = 0; number < 1U << std::min(count, most_whole); ++number) {
    std::vector<double> corner;
    corner.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
      corner.push_back(double(number >> (i % most_whole) & 1));
    const Limits& limits = std::ranges::min(corner) == 1 ? of_largest_ : of_corners_;
    const Sizes sizes = moved_within(limits, corner, step);
    if (is_within(limits, sizes)) found.insert(sizes);
  }
  return smallest_first({found.begin(), found.end()});
}

std::vector<Sizes> Domain::smallest_first(std::vector<Sizes> all) const {
  std::multimap<double, Sizes> by_bytes;
  for (const Sizes& sizes : all) by_bytes.emplace(bytes_of(sizes).value_or(0), sizes);
  all.clear();
  for (auto& [bytes, sizes] : by_bytes) all.push_back(std::move(sizes));
  return all;
}

}  // namespace hone::detail
