#include "runtime/verify/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dsl/describe/elements.hpp"
#include "dsl/describe/test_data.hpp"
#include "dsl/describe/workload.hpp"

namespace hone::detail {
namespace {

/// As find_mismatch, on all cores.
std::int64_t first_mismatch(Type type, std::span<const std::byte> actual,
                            std::span<const std::byte> expected, Tolerance tolerance) {
  std::mutex mutex;
  std::int64_t first = -1;
  const int bytes = size_of(type);
  parallel_for(std::ssize(actual) / bytes, [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t i = find_mismatch(type, actual.subspan(begin * bytes, (end - begin) * bytes),
                                         expected.subspan(begin * bytes), tolerance);
    const std::scoped_lock lock(mutex);
    if (i >= 0 && (first < 0 || begin + i < first)) first = begin + i;
  });
  return first;
}

}  // namespace

bool is_compared(std::optional<Tolerance> tolerance) {
  return !tolerance || !std::isinf(tolerance->absolute);
}

std::vector<std::optional<Tolerance>> asked_tolerances(const Workload& workload,
                                                       std::optional<Tolerance> of_workload,
                                                       std::optional<Tolerance> of_caller) {
  std::vector<std::optional<Tolerance>> asked;
  for (std::size_t i = 0; i < workload.model().signature.size(); ++i) {
    const auto own = workload.model().tolerance_of(i);
    asked.push_back(of_caller && is_compared(own) ? of_caller : own ? own : of_workload);
  }
  return asked;
}

Tolerance tolerance_for(Type type, std::span<std::byte> expected, std::optional<Tolerance> asked) {
  return asked ? *asked : default_tolerance(type, expected);
}

std::string describe_mismatch(const Slot& slot, std::int64_t index, const std::byte* actual,
                              const std::byte* expected, Tolerance tolerance) {
  const auto is_poison = [&](std::byte byte) { return byte == std::byte{poison_of(slot.type)}; };
  const bool unwritten =
      slot.role == Role::output && std::all_of(actual, actual + size_of(slot.type), is_poison);
  return mismatch_text(slot, index, unwritten ? nullptr : actual, expected, tolerance);
}

std::uint8_t poison_of(Type type) { return is_integer(type) ? 0xA5 : 0xFF; }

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
                   const HostData& data, const Verification& verification)
    : what_(describe(workload, problem)), stream_(stream), data_(data) {
  if (!verification.enabled) return;
  const auto asked = asked_tolerances(workload, data.run_host_reference(workload, problem),
                                      verification.tolerance);
  if (!workload.model().has_reference) {
    Context& context = stream.device().context();
    const DeviceData copy(stream, data);
    Executable reference(
        context,
        verification.reference_config
            ? make_plan(
                  workload, problem,
                  workload.space(problem, context.info).complete(*verification.reference_config),
                  context.info)
            : make_reference_plan(workload, problem, context.info));
    reference.call(stream.native(), copy.arguments());
    data.download_outputs(stream, copy.arguments());
  }
  for (std::size_t i = 0; i < asked.size(); ++i)
    tolerances_.push_back(tolerance_for(data.slots()[i].type, data.expected(i), asked[i]));
}

void Verifier::check(RawArguments arguments) const {
  // In pieces, so that a large output is not held on the host a second time.
  constexpr std::size_t piece_bytes = 64 << 20;
  std::vector<std::byte> actual;
  stream_.synchronize();
  for (std::size_t i = 0; i < tolerances_.size(); ++i) {
    if (!is_compared(tolerances_[i])) continue;
    const Slot& slot = data_.slots()[i];
    for (std::size_t start = 0; start < data_.expected(i).size(); start += piece_bytes) {
      actual.resize(std::min(piece_bytes, data_.expected(i).size() - start));
      const auto expected = data_.expected(i).subspan(start, actual.size());
      stream_.device().context().download(stream_.native(), actual.data(),
                                          arguments[i].address + start, std::ssize(actual));
      const std::int64_t index = first_mismatch(slot.type, actual, expected, tolerances_[i]);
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
