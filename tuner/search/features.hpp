#pragma once

#include <span>
#include <vector>

#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/point_table.hpp"

namespace hone::detail {

/// How a model sees a config. It reads the parameters' values and never their names.
class Features {
 public:
  /// Each row also takes that many scores from priors.
  Features(const std::vector<Parameter>& parameters, std::size_t scores);

  [[nodiscard]] const KernelShape& shape() const { return shape_; }
  /// Appends the point's row of inputs.
  void append(PointView point, std::span<const float> scores, std::vector<float>& rows) const;
  /// How many of the point's values are above 8 and not powers of two, where their parameter has
  /// some that are.
  [[nodiscard]] double irregularity(PointView point) const;

  /// How far the product of the point's sizes is from the middle of its range, either way. About
  /// 1 for a random point.
  [[nodiscard]] float extremity(PointView point) const;

 private:
  struct Column {
    std::size_t parameter = 0;
    std::vector<float> by_value;
  };

  [[nodiscard]] float bulk(PointView point) const;
  void add_choice(std::size_t parameter, std::size_t values);
  void add_scale(std::size_t parameter, const std::vector<Setting>& values, double growth);
  void add_alignment(std::size_t parameter, const std::vector<Setting>& values,
                     double irregular_distance);
  std::size_t add_weight(double median);
  void add_distance(Column column, std::size_t weight);
  void add_linear(Column column, std::size_t weight);

  KernelShape shape_;
  std::vector<Column> distance_;
  std::vector<Column> linear_;
  std::vector<Column> irregular_;
  /// The scales with more than two values.
  std::vector<Column> sizes_;
};

}  // namespace hone::detail
