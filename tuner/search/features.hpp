#pragma once

#include <vector>

#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/point_table.hpp"

namespace hone::detail {

/// How the model sees a config. It reads the parameters' values and never their names.
class Features {
 public:
  explicit Features(const std::vector<Parameter>& parameters);

  [[nodiscard]] const KernelShape& shape() const { return shape_; }
  /// Appends the point's row of inputs.
  void append(PointView point, std::vector<float>& rows) const;

 private:
  struct Column {
    std::size_t parameter = 0;
    std::vector<float> by_value;
  };

  KernelShape shape_;
  std::vector<Column> columns_;
};

}  // namespace hone::detail
