#include "tuner/search/point_table.hpp"

#include <algorithm>

namespace hone::detail {

std::size_t PointTable::slot_of(PointView point) const {
  std::uint64_t hash = 0;
  for (const std::uint32_t value : point) hash = (hash + value + 1) * 0x9e3779b97f4a7c15;
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = (hash >> 32) & mask;
  while (slots_[slot] != 0 && !std::ranges::equal(view(slots_[slot] - 1), point)) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

std::optional<std::size_t> PointTable::find(PointView point) const {
  const std::uint32_t entry = slots_[slot_of(point)];
  if (entry == 0) return std::nullopt;
  return entry - 1;
}

std::pair<std::size_t, bool> PointTable::insert(PointView point) {
  std::uint32_t& entry = slots_[slot_of(point)];
  if (entry != 0) return {entry - 1, false};
  width_ = point.size();
  values_.insert(values_.end(), point.begin(), point.end());
  entry = static_cast<std::uint32_t>(++size_);
  if (2 * size_ > slots_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::uint32_t i = 0; i < size_; ++i) slots_[slot_of(view(i))] = i + 1;
  }
  return {size_ - 1, true};
}

}  // namespace hone::detail
