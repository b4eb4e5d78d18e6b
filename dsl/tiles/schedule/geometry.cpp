#include <algorithm>
#include <numeric>

#include "dsl/ir/fragments.hpp"
#include "dsl/ir/size_parts.hpp"
#include "dsl/tiles/schedule/schedule.hpp"

namespace hone::tiling {
namespace {

using detail::warp_threads;
using detail::warpgroup_threads;

/// Past this a kernel spills so much, and compiles so slowly, that the plainest lowering is better.
constexpr int most_slots = 256;
constexpr int most_operations = 30'000;
/// A streamable span is held whole up to the first, and else walked in pieces of the second.
constexpr int most_held_slots = 128, streamed_slots = 32;
/// What a warpgroup's products need besides their sums. With fewer, they do not compile.
constexpr int spare_registers = 32;
constexpr int most_group_columns = 256;

int words_of(Type type) { return std::max(size_of(type) / 4, 1); }

}  // namespace

int whole_extent(Size size) {
  constexpr int most = 1 << 24;
  if (for_now(size) > most && size > most) return most;
  // Four to an octave, and from 16 on multiples of that, as a tensor core takes them.
  int below = 0, extent = 1;
  while (extent < for_now(size)) {
    below = extent;
    extent += extent < 16 ? extent : std::max(16, int(std::bit_floor(unsigned(extent))) / 4);
  }
  static_cast<void>(size > below && size <= extent);
  return extent;
}

Geometry::Geometry(const Analysis& analysed, const DeviceInfo& target, const Schedule& chosen)
    : analysis(analysed), device(target), schedule(chosen), covers(chosen.extents) {
  flaw = analysis.products.empty() ? cut_whole_span() : orient();
  if (flaw == nullptr) flaw = choose_lagging();
  if (flaw == nullptr) flaw = budget_registers();
  if (flaw == nullptr) flaw = budget_shared();
}

int Geometry::min_blocks() const {
  if (!multiplications.empty()) return std::max(schedule.persistent, 1);
  constexpr int registers = 1 << 16, most_blocks = 32, fewest = 32, for_addresses = 16;
  return schedule.lean ? std::min(registers / schedule.threads /
                                      std::max(round_up(tile_registers + for_addresses, 8), fewest),
                                  most_blocks)
                       : 0;
}

bool Geometry::compiles_slowly() const {
  const bool is_processor = device.kind == DeviceKind::cpu;
  // PoCL takes ten times as long over 64 sums a thread as over 16.
  if (is_processor && tile_registers > 16 * std::ssize(multiplications)) return true;
  const int depth = multiplications.front().depth();
  return schedule.instruction == Instruction::fma && analysis.program.spans[depth].loop >= 0 &&
         covers[depth] * tile_registers > (is_processor ? 512 : 4096);
}

std::int64_t Geometry::elements(SpanSet set) const {
  constexpr std::int64_t far_too_many = std::int64_t{1} << 32;
  std::int64_t count = 1;
  for (; set != 0; set &= set - 1) count = std::min(count * covers[first_of(set)], far_too_many);
  return count;
}

bool Geometry::is_multicast(const Multiplication& own, int side) const {
  return cluster_span >= 0 && own.feeds[side] == Feed::boxes &&
         !has(analysis.depends(own.factors[side]->node) | own.product->course_spans,
              cluster_span) &&
         covers[own.factors[side]->own_span] % (8 * schedule.cluster) == 0;
}

const Multiplication& Geometry::multiplication_of(const Product& product) const {
  return *std::ranges::find(multiplications, &product, &Multiplication::product);
}

int Geometry::room_for_stores() const { return schedule.threads * group_rows; }

const char* Geometry::cut_whole_span() {
  if (schedule.cluster > 1 && !(analysis.can_be_cut && device.features().clusters))
    return "a cluster has no span to share";
  const int span = analysis.streamable;
  if (span < 0) return nullptr;
  std::int64_t others = 1;
  for (const SpanSet family : analysis.families) {
    if (has(family, span)) others = std::max(others, elements(family & ~only(span)));
  }
  const bool has_parts = analysis.program.spans[span].shared_out_by >= 0;
  int piece = covers[span];
  // A cluster's exchanges serve one tile.
  if (schedule.cluster > 1) schedule.persistent = 0;
  if (schedule.cluster > 1) piece = round_up(int(ceil_div(piece, schedule.cluster)), piece_bytes);
  if (has_parts || others * piece > std::int64_t{most_held_slots} * schedule.threads) {
    streamed = span;
    piece = int(std::bit_floor(std::uint64_t(
        std::clamp<std::int64_t>(streamed_slots * schedule.threads / others, 1, piece))));
  }
  if (streamed >= 0 || schedule.cluster > 1) cut = span;
  covers[span] = schedule.extents[span] = piece;
  return nullptr;
}

const char* Geometry::choose_lagging() {
  for (const Multiplication& own : multiplications) {
    if (schedule.overlap && lagging == nullptr && own.product->can_follow >= 0 &&
        own.feeds == std::array{Feed::held, Feed::boxes} &&
        own.factors[1]->site == own.product->node)
      lagging = own.product;
  }
  if (schedule.overlap && lagging == nullptr) return "no product can be put off";
  if (schedule.turns && (lagging == nullptr || schedule.threads == warpgroup_threads))
    return "only warpgroups that overlap their products take turns";
  return nullptr;
}

const char* Geometry::orient() {
  const bool by_groups = schedule.instruction == Instruction::wgmma;
  const bool by_lanes = schedule.instruction == Instruction::fma;
  const int parts = (by_groups ? warpgroup_threads : warp_threads) * schedule.across;
  if (schedule.threads % parts != 0) return "the threads cannot be cut into that many parts across";
  down = schedule.threads / parts;

  std::array<int, 64> steps{};
  const auto make_multiple = [&](int span, int step) {
    steps[span] = std::lcm(std::max(steps[span], 1), step);
    covers[span] = round_up(schedule.extents[span], steps[span]);
  };
  for (const Product& product : analysis.products) {
    Multiplication own{&product, {product.factors.data(), &product.factors[1]}};
    // Products with the same spans share a layout.
    const auto like = std::ranges::find_if(multiplications, [&](const Multiplication& other) {
      return analysis.spans(other.product->node) == analysis.spans(product.node);
    });
    if (like != multiplications.end() ? like->rows() != own.rows() : schedule.swap)
      std::swap(own.factors[0], own.factors[1]);
    make_multiple(own.rows(), down * (by_groups ? group_rows : by_lanes ? lanes_down : 16));
    make_multiple(own.cols(), schedule.across * lanes_across);
    make_multiple(own.depth(), by_lanes ? 8 : detail::product_depth);
    multiplications.push_back(own);
  }
  for (Multiplication& own : multiplications) {
    choose_feeds(own);
    if (std::ranges::count(own.feeds, Feed::boxes) > 0) producer_threads = warp_threads;
    if (by_groups && covers[own.cols()] > most_group_columns * schedule.across)
      return "a warpgroup's product has up to 256 columns";
  }
  if (schedule.cluster == 1) return nullptr;
  cluster_span = multiplications.front().rows();
  const auto shares = [&](const Multiplication& own) { return is_multicast(own, 1); };
  const bool is_dealt = analysis.program.spans[cluster_span].kind == SpanInfo::Kind::dealt;
  return is_dealt && std::ranges::any_of(multiplications, shares)
             ? nullptr
             : "the blocks of a cluster share no operand";
}

void Geometry::choose_feeds(Multiplication& own) const {
  const Program& program = analysis.program;
  const bool has_exact_depth = covers[own.depth()] == schedule.extents[own.depth()] ||
                               program.spans[own.depth()].kind == SpanInfo::Kind::whole;
  const auto gives_a = [&](const Multiplication& other) {
    return other.rows() == own.rows() && other.cols() == own.depth();
  };
  for (int side = 0; side < 2; ++side) {
    const Factor& factor = *own.factors[side];
    Feed& feed = own.feeds[side] = factor.fetched_by >= 0 ? Feed::ahead : Feed::in_place;
    if (schedule.instruction == Instruction::wgmma && factor.is_direct && has_exact_depth &&
        own.product->has_known_course &&
        program[factor.node].operands.size() <= detail::TensorRecipe::most_dimensions) {
      feed = Feed::boxes;
    } else if (side == 0 && schedule.instruction != Instruction::fma && schedule.across == 1 &&
               analysis.has_state(factor.node) && std::ranges::any_of(multiplications, gives_a)) {
      feed = Feed::held;
    }
    const bool is_staged =
        feed == Feed::ahead || (feed == Feed::boxes && factor.site == own.product->node);
    own.copies[side] = is_staged ? schedule.stages : feed == Feed::held ? 0 : 1;
  }
}

const char* Geometry::budget_registers() {
  const auto slots = [&](SpanSet set) { return ceil_div(elements(set), schedule.threads); };
  std::int64_t sums = 0, others = 0;
  for (const Product& product : analysis.products) {
    sums += slots(analysis.spans(product.node)) * words_of(analysis.program[product.node].type);
    for (const Factor& factor : product.factors) {
      if (!factor.is_direct || schedule.instruction != Instruction::wgmma)
        others = std::max(others, slots(analysis.spans(factor.node)));
    }
  }
  for (const SpanSet family : analysis.families) others = std::max(others, slots(family));
  if (std::max(sums, others) > most_slots) return "a thread would hold too much of the tile";
  operations = others * analysis.operations_per_element;
  if (operations > most_operations) return "the kernel would be too long";
  if (lagging != nullptr)
    sums += slots(analysis.spans(multiplication_of(*lagging).factors[0]->node)) / 2;
  tile_registers = int(multiplications.empty() ? others : sums);

  // Each quarter of a multiprocessor has 512 registers for a lane, which its warps share.
  const int warps = (schedule.threads + producer_threads) / warp_threads * resident_blocks();
  const int most = device.features().max_registers_per_thread;
  register_limit = most > 0 ? std::min(most, 512 / int(ceil_div(warps, 4)) / 8 * 8) : most_slots;
  if (schedule.instruction != Instruction::wgmma) return nullptr;

  // One instruction must fit in what a thread has at the kernel's start.
  for (const Multiplication& own : multiplications) {
    if (covers[own.cols()] / schedule.across / 2 + spare_registers > register_limit)
      return "the sums do not fit in registers";
  }
  const int groups = schedule.threads / warpgroup_threads;
  if (producer_threads > 0 && min_blocks() == 1 && (groups == 2 || groups == 3) &&
      tile_registers + 2 * spare_registers > register_limit) {
    producer_threads = warpgroup_threads;
    producer_registers = groups == 2 ? 40 : 32;
    register_limit = claimed_registers = groups == 2 ? 232 : 160;
  }
  if (schedule.threads + producer_threads > device.max_block)
    return "the block has no room for a producer";
  return tile_registers + spare_registers > register_limit ? "the sums do not fit in registers"
                                                           : nullptr;
}

const char* Geometry::budget_shared() {
  const Program& program = analysis.program;
  for (const Multiplication& own : multiplications) {
    for (int side = 0; side < 2; ++side) {
      const int element = size_of(program[own.factors[side]->node].type);
      const int span = covers[own.factors[side]->own_span], depth = covers[own.depth()];
      // With `fma` there is a row for each step along the depth, and it is padded.
      const int padding = schedule.instruction == Instruction::fma ? 2 * piece_bytes * depth : 0;
      shared_bytes +=
          std::int64_t{own.copies[side]} * (std::int64_t{span} * depth * element + padding);
      if (own.feeds[side] == Feed::boxes)
        shared_bytes += 2 * round_up(8 * own.copies[side], piece_bytes);
    }
  }
  if (lagging != nullptr) shared_bytes += piece_bytes;
  // There is one array for each type.
  std::array<std::int64_t, std::size_t(Type::f64) + 1> exchanged{};
  const auto exchange = [&](Id id, std::int64_t count) {
    const Type type = program[id].type;
    std::int64_t& bytes = exchanged[std::size_t(type)];
    bytes = std::max(bytes, count * std::max(size_of(type), 4) + piece_bytes);
  };
  for (const Id id : analysis.reductions) {
    if (!is_within_warps(id)) exchange(id, most_exchanged);
    // A layout may cover nearly twice as much of each span as the tile has.
    if (schedule.cluster > 1 && program[id].detail == cut)
      shared_bytes += (schedule.cluster * elements(analysis.spans(id)) * 8
                       << members(analysis.spans(id)).size()) +
                      piece_bytes;
  }
  for (const Id id : analysis.moved) {
    const SpanSet set = analysis.spans(id);
    std::int64_t padding = 0;
    for (const int span : members(set)) padding = std::max(padding, elements(set & ~only(span)));
    exchange(id, elements(set) + padding);
  }
  shared_bytes += std::reduce(exchanged.begin(), exchanged.end());

  // The driver keeps this much of a multiprocessor's for each block.
  constexpr int reserved = 1024;
  shared_limit = (device.max_shared_bytes + reserved) / resident_blocks() - reserved;
  if (shared_bytes > shared_limit) return "the tiles do not fit in shared memory";
  if (schedule.persistent > 0) load_ahead_of_tiles();
  return nullptr;
}

/// With a second copy of what a loop keeps, the producer can go on to the block's next tile.
void Geometry::load_ahead_of_tiles() {
  for (Multiplication& own : multiplications) {
    const auto is_kept = [&](int side) {
      return own.feeds[side] == Feed::boxes && own.factors[side]->site != own.product->node;
    };
    if (is_kept(0) == is_kept(1)) continue;
    const int side = is_kept(0) ? 0 : 1;
    const Id node = own.factors[side]->node;
    const std::int64_t bytes =
        elements(analysis.spans(node)) * size_of(analysis.program[node].type);
    if (shared_bytes + bytes + room_for_stores() > shared_limit) continue;
    shared_bytes += bytes;
    own.copies[side] = 2;
  }
}

/// A row of a tensor core's sums lies in one warp.
bool Geometry::is_within_warps(Id reduction) const {
  return schedule.instruction != Instruction::fma && schedule.across == 1 &&
         std::ranges::any_of(multiplications, [&](const Multiplication& own) {
           return analysis.spans(own.product->node) == analysis.working_spans(reduction) &&
                  own.cols() == analysis.program[reduction].detail;
         });
}

std::vector<Instruction> instructions_for(const Analysis& analysis, const DeviceInfo& device) {
  std::vector instructions{Instruction::fma};
  const auto has_halves = [&](const Product& product) {
    return size_of(analysis.program[product.factors[0].node].type) == 2;
  };
  if (analysis.products.empty() || !std::ranges::all_of(analysis.products, has_halves))
    return instructions;
  if (device.features().warp_products) instructions.push_back(Instruction::mma);
  if (device.features().warpgroup_products) instructions.push_back(Instruction::wgmma);
  return instructions;
}

std::vector<int> thread_counts(const Analysis& analysis, const DeviceInfo& device) {
  std::vector counts = analysis.products.empty() ? std::vector{32, 64, 128, 256, 512, 1024}
                                                 : std::vector{32, 64, 128, 256, 384, 512};
  std::erase_if(counts,
                [&](int count) { return count > std::max(device.max_block, warp_threads); });
  return counts;
}

std::optional<Schedule> settle(const Analysis& analysis, const DeviceInfo& device,
                               const Schedule& wanted) {
  const auto runs = [&](const Schedule& schedule) {
    return Geometry(analysis, device, schedule).flaw == nullptr;
  };
  const auto with_less = [&](Schedule schedule) -> std::optional<Schedule> {
    if (runs(schedule)) return schedule;
    Schedule least = schedule;
    for (bool Schedule::* flag : {&Schedule::turns, &Schedule::overlap}) {
      least.*flag = false;
      if (runs(least)) return least;
    }
    least.cluster = 1, least.stages = 2, least.persistent = std::min(schedule.persistent, 1);
    if (!runs(least)) return std::nullopt;
    for (int Schedule::* parameter :
         {&Schedule::cluster, &Schedule::persistent, &Schedule::stages}) {
      for (Schedule more = least; ++(more.*parameter) <= schedule.*parameter && runs(more);)
        least = more;
    }
    for (bool Schedule::* flag : {&Schedule::overlap, &Schedule::turns}) {
      Schedule more = least;
      more.*flag = schedule.*flag;
      if (runs(more)) least = more;
    }
    return least;
  };
  if (const auto found = with_less(wanted)) return found;

  std::vector<int> counts = thread_counts(analysis, device);
  std::ranges::stable_sort(counts, {}, [&](int count) { return std::abs(count - wanted.threads); });
  for (const int threads : counts) {
    for (const int across : {wanted.across, 1, 2, 4}) {
      Schedule other = wanted;
      other.threads = threads, other.across = across;
      if (const auto found = with_less(other)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace hone::tiling
