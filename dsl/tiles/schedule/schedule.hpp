#pragma once

// The choices with which one launch is lowered, and what follows from them whatever the strides
// are.

#include "dsl/tiles/program/analysis.hpp"

namespace hone::tiling {

enum class Instruction : std::uint8_t { fma, mma, wgmma };
inline constexpr std::array<std::string_view, 3> instruction_names{"fma", "mma", "wgmma"};

inline constexpr int piece_bytes = 16;
/// A warpgroup's product has this many rows.
inline constexpr int group_rows = 64;
/// With `fma`, how a warp's lanes lie over the rows and the columns of a product.
inline constexpr int lanes_down = 4, lanes_across = 8;
/// The most elements that go through shared memory in one round of a reduction.
inline constexpr int most_exchanged = 1024;

constexpr int round_up(int number, int step) { return (number + step - 1) / step * step; }

/// docs/tiles.md says what each parameter means.
struct Schedule {
  Instruction instruction = Instruction::fma;
  int threads = 32, vector = 8, across = 1, stages = 2, cluster = 1, order = 1, persistent = 0,
      split = 1;
  bool swap = false, overlap = false, turns = false, lean = false;
  /// By span. That of a whole span is at least its axis's size.
  std::array<int, 64> extents{};

  bool operator==(const Schedule&) const = default;
};

/// The extent at which a whole axis is held. Nearby sizes share one, and so one kernel.
int whole_extent(Size size);

/// Into how many `split` cuts a whole span of that extent.
inline int parts_of_span(const Schedule& schedule, int extent) {
  constexpr int shortest_part = 64;
  return std::max(std::min(schedule.split, extent / shortest_part), 1);
}

/// How an operand reaches the instruction.
enum class Feed : std::uint8_t {
  /// A producer copies it to shared memory through a tensor map.
  boxes,
  /// The block copies it to shared memory, steps ahead of its use.
  ahead,
  /// The block puts it in shared memory when it gets there.
  in_place,
  /// It is the result of another product, and stays in registers.
  held
};

/// A product as the instruction sees it: A has the rows, and B the columns.
struct Multiplication {
  const Product* product = nullptr;
  std::array<const Factor*, 2> factors{};
  std::array<Feed, 2> feeds{};
  std::array<int, 2> copies{};

  [[nodiscard]] int rows() const { return factors[0]->own_span; }
  [[nodiscard]] int cols() const { return factors[1]->own_span; }
  [[nodiscard]] int depth() const { return product->depth_span; }
};

class Geometry {
 public:
  Geometry(const Analysis& analysed, const DeviceInfo& target, const Schedule& chosen);

  const Analysis& analysis;
  const DeviceInfo& device;
  /// The extent of a span that is cut is that of one piece.
  Schedule schedule;
  /// Why the device cannot run it, or null. If so, the rest is not complete.
  const char* flaw = nullptr;

  /// By span: its extent, rounded up to what the instruction takes.
  std::array<int, 64> covers{};
  std::vector<Multiplication> multiplications;
  /// The whole span that is cut into pieces, or -1. It is `streamed` too if a block walks several.
  int cut = -1, streamed = -1;
  /// The one that is started only in its loop's next step, behind the product that it follows.
  const Product* lagging = nullptr;
  /// The span along which a cluster's blocks are neighbours, or -1.
  int cluster_span = -1;
  /// The parts into which the rows of a product are cut: warps, or warpgroups.
  int down = 1;
  /// Besides `schedule.threads`.
  int producer_threads = 0;
  /// What the producer keeps and each other thread takes, or 0 to leave that as it is.
  int producer_registers = 0, claimed_registers = 0;
  /// The most registers that a thread can have, and how many its tiles take.
  int register_limit = 0, tile_registers = 0;
  /// About how many a thread's code has, outside its products.
  std::int64_t operations = 0;
  /// What the block needs, and what it may have.
  std::int64_t shared_bytes = 0, shared_limit = 0;

  /// How many the compiler has to leave room for on a multiprocessor, or 0.
  [[nodiscard]] int min_blocks() const;
  /// For a launch with a product. On a GPU such a step is too long for the cache of instructions
  /// too.
  [[nodiscard]] bool compiles_slowly() const;
  /// The elements of a tile with these spans.
  [[nodiscard]] std::int64_t elements(SpanSet set) const;
  /// Whether the blocks of a cluster share this operand.
  [[nodiscard]] bool is_multicast(const Multiplication& own, int side) const;
  [[nodiscard]] const Multiplication& multiplication_of(const Product& product) const;
  /// The shared memory to leave free, so that a tile's stores can be staged.
  [[nodiscard]] int room_for_stores() const;

 private:
  /// Those that its tiles must leave room for.
  [[nodiscard]] int resident_blocks() const { return multiplications.empty() ? 1 : min_blocks(); }
  const char* cut_whole_span();
  const char* orient();
  const char* choose_lagging();
  void choose_feeds(Multiplication& own) const;
  const char* budget_registers();
  const char* budget_shared();
  void load_ahead_of_tiles();
  [[nodiscard]] bool is_within_warps(Id reduction) const;
};

/// The schedule, or else one with its extents that the device can run and that differs little.
std::optional<Schedule> settle(const Analysis& analysis, const DeviceInfo& device,
                               const Schedule& wanted);

/// Those that the device has for the launch's products, the fastest last.
std::vector<Instruction> instructions_for(const Analysis& analysis, const DeviceInfo& device);
std::vector<int> thread_counts(const Analysis& analysis, const DeviceInfo& device);

}  // namespace hone::tiling
