#include "runtime/execute/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "dsl/describe/workload.hpp"
#include "runtime/execute/elements.hpp"

namespace hone::detail {
namespace {

/// Room for a sum that is taken in another order, or for a few roundings of a storage type.
double default_relative(Type type) {
  switch (type) {
    case Type::f16: return 2e-3;
    case Type::bf16: return 1.6e-2;
    case Type::f32: return 1e-4;
    default: return 1e-11;
  }
}

/// The root mean square of the finite ones among up to a million evenly spaced elements.
template <class T>
double typical_magnitude(std::span<T> values) {
  double sum = 0;
  double count = 0;
  for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / 1'000'000) {
    const double value = static_cast<real_t<T>>(values[i]);
    if (!std::isfinite(value * value)) continue;
    sum += value * value;
    ++count;
  }
  return count > 0 ? std::sqrt(sum / count) : 0;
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

/// The first position at which the two differ, or -1.
template <class T>
std::int64_t first_mismatch(std::span<T> actual, std::span<T> expected, Tolerance tolerance) {
  std::mutex mutex;
  std::int64_t first = -1;
  parallel_for(std::ssize(actual), [&](std::int64_t i, std::int64_t end) {
    while (i < end && agrees(actual[i], expected[i], tolerance)) ++i;
    const std::scoped_lock lock(mutex);
    if (i < end && (first < 0 || i < first)) first = i;
  });
  return first;
}

}  // namespace

std::vector<Tolerance> tolerances_for(const HostData& data, std::optional<Tolerance> asked) {
  std::vector<Tolerance> tolerances(data.slots().size(), asked.value_or(Tolerance{}));
  for (std::size_t i = 0; i < tolerances.size() && !asked; ++i) {
    const Type type = data.slots()[i].type;
    const double typical = with_element_type(
        type, [&]<class T>(T) { return typical_magnitude(elements<T>(data.expected(i))); });
    tolerances[i] = {default_relative(type) * typical, default_relative(type)};
  }
  return tolerances;
}

std::string describe_mismatch(const Slot& slot, std::int64_t index, const std::byte* actual,
                              const std::byte* expected, Tolerance tolerance) {
  const auto text = [&](const std::byte* bytes) {
    return with_element_type(slot.type, [&]<class T>(T value) {
      std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
      if constexpr (std::is_integral_v<T>) {
        return std::to_string(value);
      } else {
        return fmt::format("{}", static_cast<real_t<T>>(value));
      }
    });
  };
  const auto is_poison = [&](std::byte byte) { return byte == std::byte{poison_of(slot.type)}; };
  const bool unwritten =
      slot.role == Role::output && std::all_of(actual, actual + size_of(slot.type), is_poison);
  return fmt::format("{}[{}] {}, expected {}{}", slot.name, index,
                     unwritten ? "was not written" : "is " + text(actual), text(expected),
                     holds_integers(slot.type) || unwritten
                         ? ""
                         : fmt::format(" (tolerance: {:.2g} absolute, {:.2g} relative)",
                                       tolerance.absolute, tolerance.relative));
}

std::uint8_t poison_of(Type type) { return holds_integers(type) ? 0xA5 : 0xFF; }

DeviceData::DeviceData(const Stream& stream, const HostData& data) {
  for (std::size_t i = 0; i < data.slots().size(); ++i) {
    const Slot& slot = data.slots()[i];
    if (slot.role == Role::scalar) {
      arguments_.push_back(data.scalar(i));
      continue;
    }
    const Allocation& buffer =
        allocations_.emplace_back(stream.device(), slot.count, size_of(slot.type));
    arguments_.push_back(buffer.argument());
    if (slot.is_read()) {
      buffer.upload(stream, data.initial(i).data(), slot.count);
    } else {
      stream.device().context().fill(stream.native(), buffer.address(), poison_of(slot.type),
                                     slot.bytes());
    }
  }
}

Verifier::Verifier(const Workload& workload, const Settings& problem, const Stream& stream,
                   const HostData& data)
    : what_(describe(workload, problem)), stream_(stream), data_(data) {
  const auto asked = data.run_host_reference(workload, problem);
  if (!workload.model().has_reference) {
    Context& context = stream.device().context();
    const DeviceData copy(stream, data);
    Executable reference(context, make_reference_plan(workload, problem, context.info));
    reference.call(stream.native(), copy.arguments());
    data.download_outputs(stream, copy.arguments());
  }
  tolerances_ = tolerances_for(data, asked);
}

void Verifier::check(RawArguments arguments) const {
  // In pieces, so that a large output is not held on the host a second time.
  constexpr std::size_t piece_bytes = 64 << 20;
  std::vector<std::byte> actual;
  stream_.synchronize();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Slot& slot = data_.slots()[i];
    for (std::size_t start = 0; start < data_.expected(i).size(); start += piece_bytes) {
      actual.resize(std::min(piece_bytes, data_.expected(i).size() - start));
      const auto expected = data_.expected(i).subspan(start, actual.size());
      stream_.device().context().download(stream_.native(), actual.data(),
                                          arguments[i].address + start, std::ssize(actual));
      const std::int64_t index = with_element_type(slot.type, [&]<class T>(T) {
        return first_mismatch(elements<T>(actual), elements<T>(expected), tolerances_[i]);
      });
      if (index < 0) continue;
      const std::int64_t byte = index * size_of(slot.type);
      throw WrongResult(
          fmt::format("{}: {}", what_,
                      describe_mismatch(slot, index + std::int64_t(start) / size_of(slot.type),
                                        &actual[byte], &expected[byte], tolerances_[i])));
    }
  }
}

}  // namespace hone::detail
