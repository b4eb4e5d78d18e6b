#pragma once

#include <deque>

#include "tuner/search/walk.hpp"

namespace hone::detail {

/// Valid points by number, in the order of a walk. It holds each route's choices, and not their
/// product.
class Listing {
 public:
  /// Nothing if there are more than `limit`, or a route takes more than `steps`.
  static std::optional<Listing> along(const DynamicSpace& space, std::span<const Route> routes,
                                      std::size_t limit, std::uint64_t steps);
  /// What SearchSpace::list holds.
  static std::optional<Listing> of(const SearchSpace& space, std::size_t limit);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Sets the parameters that are on the routes.
  void write(std::size_t number, Point& point) const;

 private:
  struct Part {
    Route route;
    std::size_t count = 0;
    /// Unlike a vector, it needs no second copy of itself to grow.
    std::deque<std::uint32_t> values;

    void add(std::span<const std::uint32_t> point);
  };

  std::vector<Part> parts_;
  std::size_t size_ = 1;
};

/// The number of valid points, or `limit` if there are more. Nothing if that is slow to tell.
std::optional<std::uint64_t> count_up_to(const DynamicSpace& space, std::uint64_t limit);

}  // namespace hone::detail
