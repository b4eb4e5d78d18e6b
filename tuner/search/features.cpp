#include "tuner/search/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tuner/search/values.hpp"

namespace hone::detail {
namespace {

// The weights that a fit starts from and is drawn towards. Those of the priors' scores are small,
// so that a prior has to earn its influence by explaining the results.
constexpr double choice_distance = 0.12;
constexpr double scale_distance = 0.6;
constexpr double bulk_distance = 0.22;
constexpr double alignment_distance = 0.165;
constexpr double score_distance = 0.0003;
constexpr double value_slope = 0.03;
constexpr double extremity_slope = 0.05;
constexpr double irregular_slope = 0.045;
constexpr double score_slope = 0.05;
constexpr Weight offset{0.3, 0.1};

/// How finely the values of one parameter are told apart.
struct Fineness {
  /// The power of the number of values by which the weight of a scale grows.
  double growth;
  double irregular_distance;
};
constexpr Fineness without_priors{0.8, 0.11};
constexpr Fineness with_priors{0.5, 0.15};

/// Past this, a column for each name would cost more than it could learn.
constexpr std::size_t most_unordered = 16;
/// Up to this, a number is more likely a count of steps than a width that hardware rounds up.
constexpr std::int64_t largest_count = 8;

/// Maps the numbers onto [-0.5, 0.5], or all to 0 if they are equal.
std::vector<float> centred(const std::vector<double>& numbers) {
  const auto [low, high] = std::ranges::minmax(numbers);
  std::vector<float> result(numbers.size());
  if (!(low < high) || !std::isfinite(high - low)) return result;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    result[i] = static_cast<float>((numbers[i] - low) / (high - low) - 0.5);
  }
  return result;
}

}  // namespace

Features::Features(const std::vector<Parameter>& parameters, std::size_t scores) {
  const Fineness fineness = scores == 0 ? without_priors : with_priors;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const std::vector<Setting>& values = parameters[p].values;
    if (values.size() < 2) continue;
    const bool named =
        !std::ranges::all_of(values, [](const Setting& v) { return number_of(v).has_value(); });
    if (named && values.size() > 2 && values.size() <= most_unordered) {
      add_choice(p, values.size());
    } else {
      add_scale(p, values, fineness.growth);
      add_alignment(p, values, fineness.irregular_distance);
    }
  }
  // The priors' scores say more about a whole config than its bulk does.
  if (scores == 0) {
    shape_.distance_columns.push_back(add_weight(bulk_distance));
    shape_.linear_columns.push_back(add_weight(extremity_slope));
  }
  for (std::size_t i = 0; i < scores; ++i) {
    shape_.distance_columns.push_back(add_weight(score_distance));
    shape_.linear_columns.push_back(add_weight(score_slope));
  }
  shape_.linear_columns.push_back(shape_.weights.size());
  shape_.weights.push_back(offset);
}

/// Names have no order, so every two are equally far apart.
void Features::add_choice(std::size_t parameter, std::size_t values) {
  const std::size_t distance = add_weight(choice_distance / 2);
  const std::size_t slope = add_weight(value_slope);
  for (std::size_t chosen = 0; chosen < values; ++chosen) {
    Column column{parameter, std::vector<float>(values)};
    column.by_value[chosen] = 1;
    add_distance(column, distance);
    add_linear(column, slope);
  }
}

/// Sizes act mostly by ratio. Some of the rank is mixed in to keep the large ones apart.
void Features::add_scale(std::size_t parameter, const std::vector<Setting>& values, double growth) {
  std::vector<double> ranks(values.size());
  std::vector<double> logs(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ranks[i] = static_cast<double>(i);
    logs[i] = number_of(values[i]).value_or(NAN);
  }
  if (std::ranges::all_of(logs, [](double value) { return value >= 0; })) {
    const double shift = std::ranges::min(logs) == 0 ? 1 : 0;
    for (double& value : logs) value = std::log(value + shift);
  } else {
    logs = ranks;
  }
  Column column{parameter, centred(logs)};
  const std::vector<float> by_rank = centred(ranks);
  for (std::size_t i = 0; i < values.size(); ++i) {
    column.by_value[i] = 0.8F * column.by_value[i] + 0.2F * by_rank[i];
  }
  // More values leave room for more ups and downs.
  const double detail = std::pow(std::min(ranks.back(), 32.0) / 4, growth);
  add_distance(column, add_weight(values.size() == 2 ? choice_distance : scale_distance * detail));
  add_linear(column, add_weight(value_slope));
  if (values.size() > 2) sizes_.push_back(std::move(column));
}

/// Warps, banks and cache lines come in powers of two, so 64 may be more like 128 than like 80.
void Features::add_alignment(std::size_t parameter, const std::vector<Setting>& values,
                             double irregular_distance) {
  std::vector<double> irregular;
  std::vector<double> alignment;
  for (const Setting& value : values) {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number == nullptr) return;
    const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(*number, 1));
    irregular.push_back(std::has_single_bit(size) ? 0 : 1);
    alignment.push_back(std::countr_zero(size));
  }
  if (std::ranges::max(irregular) == 0) return;
  add_distance({parameter, centred(alignment)}, add_weight(alignment_distance));
  if (std::ranges::min(irregular) == 1) return;
  add_distance({parameter, centred(irregular)}, add_weight(irregular_distance));
  add_linear({parameter, centred(irregular)}, add_weight(irregular_slope));
  Column& wide = irregular_.emplace_back(Column{parameter});
  for (std::size_t i = 0; i < values.size(); ++i)
    wide.by_value.push_back(
        irregular[i] > 0 && std::get<std::int64_t>(values[i]) > largest_count ? 1 : 0);
}

std::size_t Features::add_weight(double median) {
  shape_.weights.push_back({median, 1});
  return shape_.weights.size() - 1;
}

void Features::add_distance(Column column, std::size_t weight) {
  distance_.push_back(std::move(column));
  shape_.distance_columns.push_back(weight);
}

void Features::add_linear(Column column, std::size_t weight) {
  linear_.push_back(std::move(column));
  shape_.linear_columns.push_back(weight);
}

void Features::append(PointView point, std::span<const float> scores,
                      std::vector<float>& rows) const {
  for (const std::vector<Column>* columns : {&distance_, &linear_}) {
    for (const Column& column : *columns) rows.push_back(column.by_value[point[column.parameter]]);
    if (scores.empty()) rows.push_back(columns == &distance_ ? bulk(point) : extremity(point));
    rows.insert(rows.end(), scores.begin(), scores.end());
  }
  rows.push_back(1);
}

double Features::irregularity(PointView point) const {
  double count = 0;
  for (const Column& column : irregular_) count += column.by_value[point[column.parameter]];
  return count;
}

/// Threads, registers and shared memory go by products of sizes, which are sums of their scales.
float Features::bulk(PointView point) const {
  float sum = 0;
  for (const Column& column : sizes_) sum += column.by_value[point[column.parameter]];
  return sum;
}

float Features::extremity(PointView point) const {
  const float sum = bulk(point);
  return 8 * sum * sum / static_cast<float>(std::max<std::size_t>(sizes_.size(), 1));
}

}  // namespace hone::detail
