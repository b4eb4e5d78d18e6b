#include "runtime/launch/tensor_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <numeric>

#include "hone/dsl/error.hpp"
#include "runtime/launch/arguments.hpp"

namespace hone::detail {
namespace {

/// A tensor as runs of neighbours, all of which start a multiple of `period` apart. In bytes.
struct Rows {
  std::int64_t length = 0, period = 0;
};

struct Tensors {
  using Steps =
      boost::container::static_vector<std::pair<std::int64_t, std::int64_t>, most_tensor_axes>;

  /// The stride and the size of each axis that has several positions, the least stride first.
  [[nodiscard]] Steps steps_of(std::size_t tensor) const {
    Steps steps;
    std::size_t next = model.first_symbol(tensor);
    for (const int axis : model.tensors.tensors[tensor].axes) {
      const std::pair step(symbols[next++], symbols[axis]);
      if (step.second == 0) return {};
      if (step.second > 1) steps.insert(std::ranges::upper_bound(steps, step), step);
    }
    return steps;
  }

  [[nodiscard]] Rows rows_of(std::size_t tensor) const {
    const int element = size_of(model.tensors.tensors[tensor].type);
    Rows rows{element, 0};
    for (const auto& [stride, size] : steps_of(tensor)) {
      if (stride * element == rows.length && rows.period == 0) {
        rows.length *= size;
      } else {
        rows.period = std::gcd(rows.period, stride * element);
      }
    }
    return rows;
  }

  /// Whether two tensors, the second `apart` bytes after the first, may share the memory they span.
  [[nodiscard]] bool may_share(std::size_t first, std::size_t second, std::int64_t apart) const {
    const auto is_this_pair = [&](const auto& pair) {
      return std::ranges::is_permutation(pair, std::array{int(first), int(second)});
    };
    const auto strides = [&](std::size_t tensor) {
      return symbols.subspan(model.first_symbol(tensor), model.tensors.tensors[tensor].axes.size());
    };
    if (apart == 0)
      return std::ranges::any_of(model.tensors.in_place, is_this_pair) &&
             std::ranges::equal(strides(first), strides(second));
    // Blocks of one matrix lie between each other's rows.
    const Rows a = rows_of(first), b = rows_of(second);
    const std::int64_t period = std::gcd(a.period, b.period),
                       offset = period > 0 ? (apart % period + period) % period : 0;
    return offset >= a.length && offset + b.length <= period;
  }

  const tiling::TileModel& model;
  std::span<const std::int64_t> symbols;
};

}  // namespace

void refuse_repeats(const tiling::TileModel& model, std::span<const std::int64_t> symbols) {
  for (std::size_t i = 0; i < model.tensors.tensors.size(); ++i) {
    const tiling::TensorInfo& own = model.tensors.tensors[i];
    if (own.role == Role::input) continue;
    double last = 0;
    for (const auto& [stride, size] : Tensors{model, symbols}.steps_of(i)) {
      if (double(stride) <= last) {
        throw UsageError(
            fmt::format("{}: '{}' is written, but with its stride of {} it overlaps itself",
                        model.name, own.name, stride));
      }
      last += double(stride) * double(size - 1);
    }
  }
}

void refuse_overlaps(const tiling::TileModel& model, std::span<const std::int64_t> symbols,
                     std::span<const Slot> slots, RawArguments arguments) {
  const auto& tensors = model.tensors.tensors;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const auto apart =
          distance_if_overlapping(slots, arguments, tensors[j].slot, tensors[i].slot);
      if (apart && !Tensors{model, symbols}.may_share(j, i, *apart))
        throw UsageError(
            fmt::format("{}: '{}' and '{}' overlap", model.name, tensors[j].name, tensors[i].name));
    }
  }
}

}  // namespace hone::detail
