// hone.gemv and hone.gemm: from arrays as NumPy's `@` takes them to the workloads' arguments.

#include <fmt/format.h>

#include "python/native/arguments.hpp"
#include "python/native/interpreter.hpp"
#include "python/native/overloads.hpp"
#include "python/native/parts.hpp"

namespace hone::python {
namespace {

dynamic::Array& array_with_axes(const char* workload, const char* name, dynamic::Value& value,
                                std::size_t least, std::size_t most) {
  auto* array = std::get_if<dynamic::Array>(&value);
  if (array != nullptr && array->shape.rank() >= least && array->shape.rank() <= most)
    return *array;
  throw UsageError(fmt::format("{}: '{}' must be {}", workload, name,
                               most == 1   ? "a vector"
                               : most == 2 ? "a matrix"
                                           : "a matrix, or a batch of them"));
}

/// The problem of a matrix with neighbours along either axis. It becomes one run of elements.
Settings flatten_matrix(dynamic::Array& a) {
  const std::int64_t rows = a.shape[0], cols = a.shape[1];
  const auto stride_along = [&](std::size_t axis) -> std::optional<std::int64_t> {
    const std::int64_t lines = a.shape[axis], length = a.shape[1 - axis];
    if (a.is_dense() && axis == 0) return length;
    if (length > 1 && a.strides[1 - axis] != 1) return std::nullopt;
    if (lines == 1) return length;
    return a.strides[axis] >= length ? std::optional(a.strides[axis]) : std::nullopt;
  };
  std::optional<std::int64_t> stride = stride_along(0);
  const bool transpose = !stride;
  if (transpose) stride = stride_along(1);
  if (!stride) {
    throw UsageError(fmt::format(
        "gemv: 'a' has the strides ({}, {}), but one must be 1, and the other at least that axis's "
        "size; pass a copy",
        a.strides[0], a.strides[1]));
  }
  const std::int64_t lines = transpose ? cols : rows, length = transpose ? rows : cols;
  a.shape = {lines == 0 || length == 0 ? 0 : (lines - 1) * *stride + length};
  a.strides = {};
  return {{"rows", lines}, {"cols", length}, {"stride", *stride}, {"transpose", transpose}};
}

/// With no alpha, the kernel is the one that takes none.
void gemv(const Overloads& kernel, nb::handle y, nb::handle a, nb::handle x, nb::handle alpha,
          nb::handle beta, nb::handle device) {
  static constexpr std::array names{"y", "a", "x", "alpha", "beta"};
  const std::array given{y, a, x, alpha, beta};
  CallArguments arguments(kernel.name(), std::span(given).first(alpha.is_none() ? 3 : 5), names);
  array_with_axes("gemv", "y", arguments.values[0], 1, 1);
  array_with_axes("gemv", "x", arguments.values[2], 1, 1);
  Settings none;
  const Settings problem = flatten_matrix(array_with_axes("gemv", "a", arguments.values[1], 2, 2));
  arguments.launch(kernel.choose(arguments.all(), none), device, problem);
}

/// A single matrix serves the whole batch.
void add_batch(dynamic::Array& matrix, std::int64_t batch) {
  if (matrix.shape.rank() == 3) return;
  const bool has_strides = matrix.strides.rank() > 0;
  const std::int64_t down = has_strides ? matrix.strides[0] : matrix.shape[1],
                     across = has_strides ? matrix.strides[1] : 1;
  matrix.strides = {batch == 1 ? std::max(down * matrix.shape[0], across * matrix.shape[1]) : 0,
                    down, across};
  matrix.shape = {batch, matrix.shape[0], matrix.shape[1]};
}

void gemm(const Overloads& kernel, nb::handle c, nb::handle a, nb::handle b, nb::handle alpha,
          nb::handle beta, nb::handle device) {
  static constexpr std::array names{"c", "a", "b", "alpha", "beta"};
  CallArguments arguments(kernel.name(), std::array{c, a, b, alpha, beta}, names);
  const tiles::Shape shape = array_with_axes("gemm", "c", arguments.values[0], 2, 3).shape;
  for (std::size_t i = 0; i < 3; ++i) {
    add_batch(array_with_axes("gemm", names.at(i), arguments.values[i], 2, 3),
              shape.rank() == 3 ? shape[0] : 1);
  }
  Settings none;
  arguments.launch(kernel.choose(arguments.all(), none), device, none);
}

}  // namespace

void add_products(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("gemv", &gemv, nb::arg(), any, any, any, any, any, any);
  module.def("gemm", &gemm, nb::arg(), any, any, any, any, any, any);
}

}  // namespace hone::python
