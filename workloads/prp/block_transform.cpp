#include "workloads/prp/block_transform.hpp"

#include <algorithm>

#include "workloads/residency.hpp"

namespace hone::mersenne {

BlockTransform::BlockTransform(Stages stages, int batch, int threads)
    : stages_(std::move(stages)),
      batch_(batch),
      threads_(threads),

      layout_(stages_, batch),
      memory_("held", 2 * layout_.size) {}

Butterfly BlockTransform::numbered(int stage, int sequences, const Index& number) const {
  const int frequencies = stages_.before(stage);
  const int offsets = stages_.after(stage);
  const Index sequence = let("sequence", number % sequences);
  const Index rest = number / sequences;
  if (frequencies == 1) return {stage, sequence, 0, let("offset", rest)};
  if (offsets == 1) return {stage, sequence, let("frequency", rest), 0};
  // Neighbours that share a frequency share their twiddles, but they must cover the banks.
  const bool by_offset = sequences * offsets % 8 == 0;
  return {stage, sequence, let("frequency", by_offset ? rest / offsets : rest % frequencies),
          let("offset", by_offset ? rest % offsets : rest / frequencies)};
}

void BlockTransform::spread(int stage, int sequences, const Body& body) const {
  const int count = sequences * stages_.size() / stages_.radix(stage);
  const auto run = [&](const Index& number) {
    when(count % threads_ == 0 ? Value<bool>(true) : number < count,
         [&] { body(numbered(stage, sequences, number)); });
  };
  if (count <= threads_) return run(thread_id());
  for (Index turn : range(ceil_div(count, threads_), Unroll{1}).named("turn")) {
    run(turn * threads_ + thread_id());
  }
}

Index BlockTransform::position(const Butterfly& b, int j) const {
  const auto stride = [&](int stage) {
    return stage == 0 ? layout_.digit_stride : stages_.after(stage);
  };
  Index first = b.sequence * layout_.sequence_stride + b.offset;
  for (int stage = 0; stage < b.stage; ++stage) {
    const Index higher = b.frequency / stages_.before(stage);
    first = first + (stage + 1 < b.stage ? higher % stages_.radix(stage) : higher) * stride(stage);
  }
  return first + j * stride(b.stage);
}

Complexes BlockTransform::read(const Butterfly& b) const {
  return complexes(stages_.radix(b.stage),
                   [&](int j) { return load_complex(memory_, position(b, j)); });
}

void BlockTransform::write(const Butterfly& b, const Complexes& values) const {
  for (int j = 0; j < std::ssize(values); ++j) store_complex(memory_, position(b, j), values[j]);
}

KernelOptions occupancy(const DeviceInfo& device, std::int64_t shared_bytes, int threads,
                        int values) {
  constexpr int most_threads = 1024, most_blocks = 16, spare_registers = 40;
  const int fitting =
      detail::resident_blocks(device, threads, 4 * values + spare_registers, shared_bytes);
  return {.min_blocks = std::max(std::min({fitting, most_threads / threads, most_blocks}), 1)};
}

}  // namespace hone::mersenne
