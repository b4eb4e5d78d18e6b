#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hone/dsl/dynamic_space.hpp"

namespace hone::detail {

using PointView = std::span<const std::uint32_t>;

/// In how many of the parameters of `a` the two points differ.
inline std::size_t differences(PointView a, PointView b) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) count += a[i] != b[i] ? 1 : 0;
  return count;
}

/// A set of points of one length, numbered in the order that they were added.
class PointTable {
 public:
  /// The point's number, and whether it is new.
  std::pair<std::size_t, bool> insert(PointView point);
  [[nodiscard]] std::optional<std::size_t> find(PointView point) const;
  [[nodiscard]] bool contains(PointView point) const { return find(point).has_value(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Valid until the next insertion.
  [[nodiscard]] PointView view(std::size_t number) const {
    return PointView(values_).subspan(number * width_, width_);
  }
  [[nodiscard]] Point operator[](std::size_t number) const {
    return {view(number).begin(), view(number).end()};
  }

 private:
  [[nodiscard]] std::size_t slot_of(PointView point) const;

  std::size_t width_ = 0;
  std::size_t size_ = 0;
  std::vector<std::uint32_t> values_;
  /// Open addressing. A slot holds a point's number plus one, or 0.
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(16);
};

}  // namespace hone::detail
