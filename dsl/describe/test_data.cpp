#include "dsl/describe/test_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "dsl/describe/elements.hpp"

namespace hone::detail {
namespace {

template <class T>
std::span<const T> read_only(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
T made_up(std::size_t position, std::int64_t index, bool is_wide = false) {
  const real_t<T> bound = !is_wide ? 1 : std::is_same_v<T, double> ? 2048 : 256;
  const auto bits = static_cast<std::int64_t>(random_bits(position + 1, index));
  return T(static_cast<real_t<T>>(bits) * real_t<T>(0x1p-63) * bound);
}

template <class T>
void fill_random(std::span<T> values, std::size_t position, bool is_wide) {
  if constexpr (!std::is_integral_v<T>) {
    parallel_for(std::ssize(values), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) values[i] = made_up<T>(position, i, is_wide);
    });
  }
}

template <class T>
T element_at(const std::byte* bytes) {
  T value{};
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

/// The root mean square of up to 65,536 evenly spaced elements. A few huge ones must not loosen the
/// check of all the rest, so it is at most three times the magnitude that nine in ten stay below,
/// and markers such as FLT_MAX do not count. Nor do zeros: masked rows say nothing of the others.
template <class T>
double typical_magnitude(std::span<T> values) {
  constexpr double least_marker = sizeof(T) == sizeof(double) ? 1e150 : 1e30;
  std::vector<double> magnitudes;
  double squares = 0;
  // The step is odd, so that it does not keep to one column.
  for (std::size_t i = 0; i < values.size(); i += (values.size() >> 16U) | 1U) {
    const double magnitude =
        std::abs(static_cast<double>(static_cast<real_t<std::remove_const_t<T>>>(values[i])));
    if (!(magnitude > 0 && magnitude < least_marker)) continue;
    magnitudes.push_back(magnitude);
    squares += magnitude * magnitude;
  }
  if (magnitudes.empty()) return 0;
  const auto high = magnitudes.begin() + (std::ssize(magnitudes) - 1) * 9 / 10;
  std::ranges::nth_element(magnitudes, high);
  return std::min(std::sqrt(squares / double(magnitudes.size())), 3 * *high);
}

template <class T>
bool agrees(T actual, T expected, Tolerance tolerance) {
  if constexpr (std::is_integral_v<T>) {
    return actual == expected;
  } else {
    const double a = static_cast<real_t<T>>(actual);
    const double e = static_cast<real_t<T>>(expected);
    if (!std::isfinite(e)) return a == e || (std::isnan(a) && std::isnan(e));
    return std::abs(a - e) <= tolerance.absolute + tolerance.relative * std::abs(e);
  }
}

}  // namespace

void generate_inputs(const Workload& workload, const Settings& problem,
                     const std::vector<Slot>& slots, std::span<const HostView> views,
                     const std::vector<std::size_t>& wide) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (!slot.is_read()) continue;
    if (is_integer(slot.type) && !workload.model().has_inputs) {
      throw UsageError(fmt::format(
          "{}: '{}' holds integers, which hone does not make up; give the workload an inputs() "
          "function, or tune on your own buffers",
          workload.name(), slot.name));
    }
    with_element_type(slot.type, [&]<class T>(T) {
      fill_random(std::span(static_cast<T*>(views[i].data), views[i].count), i,
                  std::ranges::count(wide, i) > 0);
    });
  }
  workload.model().inputs(problem, views);
}

bool is_made_up(const Slot& slot, std::size_t position, std::span<const std::byte> values) {
  std::atomic<bool> is_same = !values.empty() && !is_integer(slot.type);
  with_element_type(slot.type, [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T>) {
      const auto given = read_only<T>(values);
      parallel_for(std::ssize(given), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end && is_same.load(std::memory_order_relaxed); ++i) {
          if (to_bits(given[i]) != to_bits(made_up<T>(position, i))) is_same = false;
        }
      });
    }
  });
  return is_same;
}

double default_relative(Type type) {
  switch (type) {
    case Type::f16: return 2e-3;
    case Type::bf16: return 1.6e-2;
    case Type::f32: return 1e-4;
    default: return 1e-11;
  }
}

Tolerance scaled_tolerance(double least_relative) { return {NAN, least_relative}; }

bool is_scaled(const std::optional<Tolerance>& asked) {
  return !asked || std::isnan(asked->absolute);
}

Tolerance tolerance_for(Type type, std::span<const std::byte> expected,
                        const std::optional<Tolerance>& asked) {
  if (asked && !is_scaled(asked)) return *asked;
  const double typical = with_element_type(
      type, [&]<class T>(T) { return typical_magnitude(read_only<T>(expected)); });
  const double relative = std::max(default_relative(type), asked ? asked->relative : 0);
  // Below its normal numbers, f16 rounds in steps that do not shrink.
  const double step = type == Type::f16 && typical > 0 ? 0x1p-24 : 0;
  return {std::max(relative * typical, step), relative};
}

std::int64_t find_mismatch(Type type, std::span<const std::byte> actual,
                           std::span<const std::byte> expected, Tolerance tolerance) {
  return with_element_type(type, [&]<class T>(T) -> std::int64_t {
    const auto got = read_only<T>(actual), wanted = read_only<T>(expected);
    for (std::int64_t i = 0; i < std::ssize(got); ++i) {
      if (!agrees(got[i], wanted[i], tolerance)) return i;
    }
    return -1;
  });
}

bool agrees(Type type, const std::byte* actual, const std::byte* expected, Tolerance tolerance) {
  return with_element_type(type, [&]<class T>(T) {
    return agrees(element_at<T>(actual), element_at<T>(expected), tolerance);
  });
}

bool is_nan(Type type, const std::byte* element) {
  return with_element_type(
      type, [&]<class T>(T) { return std::isnan(static_cast<real_t<T>>(element_at<T>(element))); });
}

std::string element_text(Type type, const std::byte* element) {
  return with_element_type(type, [&]<class T>(T) -> std::string {
    if constexpr (std::is_integral_v<T>) {
      return std::to_string(element_at<T>(element));
    } else {
      return fmt::format("{}", static_cast<real_t<T>>(element_at<T>(element)));
    }
  });
}

std::string mismatch_text(const Slot& slot, std::int64_t index, const std::byte* actual,
                          const std::byte* expected, Tolerance tolerance) {
  const auto text = [&](const std::byte* bytes) { return element_text(slot.type, bytes); };
  return fmt::format("{}[{}] {}, expected {}{}", slot.name, index,
                     actual == nullptr ? "was not written" : "is " + text(actual), text(expected),
                     is_integer(slot.type) || actual == nullptr
                         ? ""
                         : fmt::format(" (tolerance: {:.2g} absolute, {:.2g} relative)",
                                       tolerance.absolute, tolerance.relative));
}

}  // namespace hone::detail
