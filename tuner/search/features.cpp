#include "tuner/search/features.hpp"

#include <algorithm>
#include <bit>

namespace hone::detail {

Features::Features(const std::vector<Parameter>& parameters) {
  const auto add_weight = [&](Weight weight) {
    shape_.weights.push_back(weight);
    return shape_.weights.size() - 1;
  };
  const auto add_column = [&](std::size_t parameter, std::size_t weight, auto value_at) {
    Column column{parameter};
    for (std::size_t i = 0; i < parameters[parameter].values.size(); ++i) {
      column.by_value.push_back(static_cast<float>(value_at(i)));
    }
    columns_.push_back(std::move(column));
    shape_.distance_columns.push_back(weight);
  };
  constexpr Weight usual{0.25, 1.0};
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const std::vector<Setting>& values = parameters[p].values;
    if (values.size() < 2) continue;
    const std::size_t weight = add_weight(usual);
    if (std::holds_alternative<std::string>(values[0]) && values.size() <= 16) {
      for (std::size_t hot = 0; hot < values.size(); ++hot) {
        add_column(p, weight, [&](std::size_t i) { return i == hot ? 0.707 : 0.0; });
      }
      continue;
    }
    add_column(p, weight, [&](std::size_t i) {
      return static_cast<double>(i) / static_cast<double>(values.size() - 1);
    });
    const auto is_power = [](const Setting& value) {
      const auto* number = std::get_if<std::int64_t>(&value);
      return number == nullptr || *number <= 0 ||
             std::has_single_bit(static_cast<std::uint64_t>(*number));
    };
    if (!std::ranges::all_of(values, is_power)) {
      add_column(p, add_weight(usual), [&](std::size_t i) { return is_power(values[i]); });
    }
  }
  shape_.linear_columns.push_back(add_weight({1, 0.1}));
}

void Features::append(PointView point, std::vector<float>& rows) const {
  for (const Column& column : columns_) rows.push_back(column.by_value[point[column.parameter]]);
  rows.push_back(1);
}

}  // namespace hone::detail
