#include "runtime/dynamic/device_arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "dsl/describe/elements.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/context.hpp"

namespace hone {

std::int64_t dynamic::Array::size() const {
  std::int64_t count = 1;
  for (std::size_t i = 0; i < shape.rank(); ++i) count *= shape[i];
  return count;
}

bool dynamic::Array::is_dense() const {
  if (strides.rank() == 0 || size() == 0) return true;
  std::int64_t step = 1;
  for (std::size_t i = shape.rank(); i-- > 0; step *= shape[i]) {
    if (shape[i] > 1 && strides[i] != step) return false;
  }
  return true;
}

namespace detail {
namespace {

using dynamic::Array;

/// The elements from the first to the last.
std::int64_t extent_of(const Array& array) {
  if (array.is_dense()) return array.size();
  std::int64_t last = 0;
  for (std::size_t i = 0; i < array.shape.rank(); ++i)
    last += (array.shape[i] - 1) * array.strides[i];
  return last + 1;
}

std::vector<std::int64_t> numbers_of(const tiles::Shape& shape) {
  std::vector<std::int64_t> numbers(shape.rank());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = shape[i];
  return numbers;
}

/// With its axes in the opposite order.
Array transposed(Array array) {
  std::vector<std::int64_t> shape = numbers_of(array.shape), strides = numbers_of(array.strides);
  std::ranges::reverse(shape);
  std::ranges::reverse(strides);
  for (std::int64_t step = 1; strides.size() < shape.size(); step *= shape[strides.size() - 1])
    strides.push_back(step);
  array.shape = tiles::Shape(shape);
  array.strides = tiles::Shape(strides);
  return array;
}

std::string place_of(const Array& array) { return array.device ? array.device->id() : "the host"; }

/// Nothing if the type cannot hold the value.
std::optional<std::uint64_t> bits_of(const dynamic::Value& value, Type type) {
  return with_element_type(type, [&]<class T>(T) {
    const auto convert = []<class Given>(const Given& given) -> std::optional<std::uint64_t> {
      if constexpr (std::is_integral_v<Given> && std::is_integral_v<T>) {
        if (std::in_range<T>(given)) return to_bits(static_cast<T>(given));
      } else if constexpr (std::is_arithmetic_v<Given> && !std::is_integral_v<T>) {
        return to_bits(T(static_cast<std::conditional_t<Number<T>, T, float>>(given)));
      }
      return std::nullopt;
    };
    return std::visit(convert, value);
  });
}

std::string fault_of_array(const Wanted& wanted, const Array& array) {
  if (array.type != wanted.parameter.type)
    return fmt::format("holds {}, not {}", to_string(array.type), to_string(wanted.parameter.type));
  if (array.read_only && wanted.parameter.is_output)
    return "is written, but the array is read-only";
  if (array.strides.rank() != 0 && array.strides.rank() != array.shape.rank())
    return fmt::format("has {} axes, and {} strides", array.shape.rank(), array.strides.rank());
  for (std::size_t i = 0; i < array.shape.rank(); ++i) {
    if (array.shape[i] < 0) return fmt::format("has the negative size {}", array.shape[i]);
    if (array.strides.rank() != 0 && array.strides[i] < 0)
      return fmt::format("has the negative stride {}; pass a copy", array.strides[i]);
  }
  if (!wanted.count) return "";
  if (array.shape.rank() > 1 && wanted.shape.size() > 1 &&
      numbers_of(array.shape) != wanted.shape) {
    return fmt::format("has the shape ({}), not ({})", fmt::join(numbers_of(array.shape), ", "),
                       fmt::join(wanted.shape, ", "));
  }
  if (!(wanted.is_column_major ? transposed(array) : array).is_dense()) {
    return fmt::format("has strides, and must be dense and {}-major; pass a copy",
                       wanted.is_column_major ? "column" : "row");
  }
  if (array.size() == *wanted.count) return "";
  return fmt::format("has {} elements, but the problem needs {}", array.size(), *wanted.count);
}

std::string fault_of_value(const Wanted& wanted, const dynamic::Value& value, bool allow_missing) {
  const auto& [type, is_array, is_read, is_written, is_output] = wanted.parameter;
  if (std::holds_alternative<std::monostate>(value))
    return !allow_missing ? "is missing" : is_read ? "is read, so it must be given" : "";
  const Array* array = std::get_if<Array>(&value);
  if (is_array != (array != nullptr))
    return fmt::format("must be {} of {}", is_array ? "an array" : "a number", to_string(type));
  if (is_array) return fault_of_array(wanted, *array);
  if (!bits_of(value, type)) return fmt::format("is a number that {} cannot hold", to_string(type));
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (wanted.most &&
      (integer != nullptr ? *integer > *wanted.most
                          : std::cmp_greater(std::get<std::uint64_t>(value), *wanted.most))) {
    return fmt::format("is above {}, the value that the kernel's grid and arrays were made for",
                       *wanted.most);
  }
  return "";
}

/// Calls `visit` with the offset of each element.
template <class Visit>
void for_each_offset(const Array& array, const Visit& visit, std::size_t axis = 0,
                     std::int64_t offset = 0) {
  if (axis == array.shape.rank()) return visit(offset);
  for (std::int64_t i = 0; i < array.shape[axis]; ++i)
    for_each_offset(array, visit, axis + 1, offset + i * array.strides[axis]);
}

}  // namespace

void check_values(const std::string& workload, std::span<const Wanted> wanted,
                  dynamic::Values values, bool allow_missing) {
  const auto refuse = [&](std::size_t i, const std::string& fault) {
    return UsageError(fmt::format("{}: '{}' {}", workload, wanted[i].name, fault));
  };
  std::optional<std::size_t> first;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string fault = fault_of_value(wanted[i], values[i], allow_missing);
    if (!fault.empty()) throw refuse(i, fault);
    const Array* array = std::get_if<Array>(&values[i]);
    if (array == nullptr) continue;
    if (!first) first = i;
    if (const Array& other = std::get<Array>(values[*first]); array->device != other.device) {
      throw refuse(i, fmt::format("is on {}, but '{}' is on {}", place_of(*array),
                                  wanted[*first].name, place_of(other)));
    }
  }
}

DeviceArguments::DeviceArguments(const std::string& workload, const Stream& stream,
                                 std::span<const Wanted> wanted, dynamic::Values values)
    : stream_(stream), wanted_(wanted), values_(values), raw_(values.size()) {
  check_values(workload, wanted, values);
  const Context& context = stream.device().context();
  std::vector<std::size_t> on_host;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Array* array = std::get_if<Array>(&values[i]);
    if (array == nullptr) {
      raw_[i].address.offset = bits_of(values[i], wanted[i].parameter.type).value_or(0);
      continue;
    }
    if (array->device && array->device != stream.device()) {
      throw UsageError(fmt::format("{}: '{}' is on {}, but the stream is on {}", workload,
                                   wanted[i].name, place_of(*array), context.id));
    }
    raw_[i] = {
        {array->device ? array->data : nullptr}, context.info.backend, &context, extent_of(*array)};
    if (!array->device && raw_[i].count > 0) on_host.push_back(i);
  }
  if (!on_host.empty()) copy_to_device(std::move(on_host));
}

/// Arrays that overlap share one copy, so that the launch sees them as they are.
void DeviceArguments::copy_to_device(std::vector<std::size_t> positions) {
  const auto array = [&](std::size_t i) -> const Array& { return std::get<Array>(values_[i]); };
  const auto begin = [&](std::size_t i) { return static_cast<const std::byte*>(array(i).data); };
  const auto bytes = [&](std::size_t i) { return raw_[i].count * size_of(array(i).type); };
  std::ranges::sort(positions, {}, begin);
  for (auto first = positions.begin(), last = first; first != positions.end(); first = last) {
    const std::byte *start = begin(*first), *end = start + 1;
    for (; last != positions.end() && begin(*last) < end; ++last)
      end = std::max(end, begin(*last) + bytes(*last));
    const Allocation& copy = copies_.emplace_back(stream_.device(), end - start, 1);
    copy.upload(stream_, start, end - start);
    for (auto i = first; i != last; ++i) raw_[*i].address = copy.address() + (begin(*i) - start);
  }
}

void DeviceArguments::copy_back() const {
  if (copies_.empty()) return;
  Context& context = stream_.device().context();
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Array* array = std::get_if<Array>(&values_[i]);
    if (array == nullptr || !wanted_[i].parameter.is_written || array->read_only) continue;
    const int element = size_of(array->type);
    const std::int64_t bytes = raw_[i].count * element;
    if (bytes == 0) continue;
    if (array->is_dense()) {
      context.download(stream_.native(), array->data, raw_[i].address, bytes);
      continue;
    }
    // What lies between its elements is not its own, and another thread may be writing there.
    std::vector<std::byte> all(bytes);
    context.download(stream_.native(), all.data(), raw_[i].address, bytes);
    for_each_offset(*array, [&](std::int64_t offset) {
      std::memcpy(static_cast<std::byte*>(array->data) + offset * element, &all[offset * element],
                  element);
    });
  }
  stream_.synchronize();
}

}  // namespace detail
}  // namespace hone
