#include "hone/patterns/histogram.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "dsl/describe/pattern_space.hpp"
#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

using Count = Value<std::uint32_t>;

/// The counts of all blocks. Not every device has atomics of 64 bits, so a count that may pass 2^32
/// is two words.
class Tally {
 public:
  Tally(Plan& plan, int bins, bool is_long)
      : bins_(bins),
        is_long_(is_long),
        words_(plan.counters("tally", std::int64_t{bins} * (is_long ? 2 : 1))) {}

  void add(const Index& bin, const Count& count) const {
    const Count old = atomic_add(words_[bin], count);
    if (is_long_) when(old + count < old, [&] { atomic_add(words_[bin + bins_], 1); });
  }

  /// It leaves zero.
  [[nodiscard]] Value<std::int64_t> take(const Index& bin) const {
    const auto low = cast<std::int64_t>(atomic_exchange(words_[bin], 0));
    return is_long_ ? low + (cast<std::int64_t>(atomic_exchange(words_[bin + bins_], 0)) << 32)
                    : low;
  }

 private:
  int bins_;
  bool is_long_;
  InOut<std::uint32_t> words_;
};

/// A block's own counts. Neighbouring lanes have different copies, and so different banks.
class BlockCounts {
 public:
  BlockCounts(int bins, int copies, int threads)
      : bins_(bins),
        copies_(copies),
        threads_(threads),
        counts_("own_counts", std::int64_t{bins} * copies) {
    for (const Index i : range(thread_id(), bins * copies, threads)) counts_[i] = 0;
    barrier();
  }

  void add(const Index& bin) const { atomic_add(counts_[bin * copies_ + own_copy_], 1); }

  void hand_to(const Tally& tally) const {
    barrier();
    for (const Index bin : range(thread_id(), bins_, threads_)) {
      Count sum = 0;
      for (int i = 0; i < copies_; ++i)
        sum = sum + counts_[bin * copies_ + (thread_id() + i) % copies_];
      when(sum > 0, [&] { tally.add(bin, sum); });
    }
  }

 private:
  int bins_, copies_, threads_;
  Shared<std::uint32_t> counts_;
  /// If the compiler knew its bounds, it would take one more instruction for each element.
  Index own_copy_ = thread_id() % argument("copies", copies_);
};

}  // namespace

void histogram_space(Space<patterns::HistogramConfig>& space, const DeviceInfo& device,
                     int element_bytes) {
  using Config = patterns::HistogramConfig;
  choose_block_and_vector(space, device, element_bytes, 512);
  space.choose(&Config::blocks_per_unit, powers_of_two(1, 16), Default{4});
  space.choose(&Config::unroll, powers_of_two(1, 8), Default{4});
  space.choose(&Config::copies, powers_of_two(1, 32),
               Default{device.kind == DeviceKind::gpu ? 8 : 1});
  space.choose(&Config::loads, load_hints(device), Default{Cache::normal});
}

void check_bins(std::int64_t bins) {
  if (bins < 0 || bins > 1 << 30)
    throw UsageError(fmt::format("a histogram has from 0 to 2^30 bins, not {}", bins));
}

void launch_histogram(
    Plan& plan, const std::string& name, Size length, int bins, const patterns::HistogramConfig& c,
    const Out<std::int64_t>& counts,
    const std::function<Values<std::uint32_t>(const Index&, int, int, int)>& bins_at) {
  if (bins == 0) return;
  const DeviceInfo& device = plan.device();
  int copies = c.copies;
  const std::int64_t room = device.max_shared_bytes - 64;
  // Several copies are not worth the room of other blocks.
  while (copies > 0 &&
         std::int64_t{4} * bins * copies > (copies > 1 ? room / c.blocks_per_unit : room))
    copies /= 2;
  const int row = c.block * c.vector, tile = row * c.unroll;
  // No block may count to 2^32.
  const Size blocks =
      max(min(length / tile + 1, c.blocks_per_unit * device.compute_units), length / INT32_MAX + 1);
  const Tally tally(plan, bins, length > UINT32_MAX);
  const bool is_one_launch = device.features().device_fence && bins <= 8 * c.block;
  const InOut<std::uint32_t> arrived = plan.counters("arrived", is_one_launch ? 1 : 0);

  plan.launch(name, SizeGrid{blocks}, Block{c.block}, [&] {
    std::optional<BlockCounts> own;
    if (copies > 0) own.emplace(bins, copies, c.block);
    const auto count = [&](const Index& first, int vectors, int width) {
      for (const Count& bin : bins_at(first, vectors, row, width)) {
        const Index place = Index(cast<int>(bin));
        when(bin < std::uint32_t(bins), [&] { own ? own->add(place) : tally.add(place, 1); });
      }
    };
    const Index n = argument("n", length), whole = let("whole", n / tile * tile),
                vectors = let("vectors", n / c.vector * c.vector);
    for (const Index i : range(block_id() * tile, whole, block_count() * tile, Unroll{1}))
      count(i + thread_id() * c.vector, c.unroll, c.vector);
    for (const Index i :
         range(whole + global_id() * c.vector, vectors, block_count() * row, Unroll{1}))
      count(i, 1, c.vector);
    if (c.vector > 1) when(vectors + global_id() < n, [&] { count(vectors + global_id(), 1, 1); });
    if (own) own->hand_to(tally);
    if (!is_one_launch) return;
    when(last_block(arrived[0], block_count()), [&] {
      for (const Index bin : range(thread_id(), bins, c.block)) counts[bin] = tally.take(bin);
    });
  });
  if (is_one_launch) return;
  plan.launch(name + "_counts", Threads{bins}, Block{c.block}, [&] {
    when(global_id() < bins, [&] { counts[global_id()] = tally.take(global_id()); });
  });
}

}  // namespace hone::detail
