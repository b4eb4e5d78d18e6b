#pragma once

// Runs the warps of a cluster in a seeded order, each until it has to wait, and carries out the
// operations of hone/detail/hardware.def.
//
// An asynchronous operation moves its data at once. Its accesses are stamped with an agent that no
// thread knows of until the matching wait, so any use in between is found in every order.

#include "dsl/check/machine.hpp"

namespace hone::checker {

class Cluster {
 public:
  /// The machine has bound the launch.
  Cluster(Machine& machine, const detail::Launch& launch, std::uint64_t seed);

  /// Runs the blocks that the machine has started.
  void run();

  // For the running warp.

  /// Carries out an operation, and may suspend the warp.
  void execute(Id id, const Node& node, const Lanes& active);
  /// Lets the others run after a round of a loop, which may be waiting for them.
  void yield(Stamp own, bool is_stuck);
  /// Notes an access of an Array by anything but a warpgroup's product.
  void watch_sums(Id id, int region, Register indices, Register wanted, int elements,
                  const Lanes& active);
  /// An addition to a message, if the warp's last wait at a barrier returned with nothing new. If
  /// the access is a box's, only that box's barrier counts.
  [[nodiscard]] std::string idle_wait(Stamp access) const;

 private:
  using Clock = Ordering::Clock;
  struct Warp;

  /// Where warps wait for each other.
  struct Meeting {
    Clock clock;
    std::vector<Warp*> waiting;
    /// In threads.
    int arrived = 0, expected = 0;
    Id opened_at = -1;
  };

  /// A barrier in shared memory.
  struct Phases {
    const View* view = nullptr;
    std::int64_t index = 0;
    Lane agent = 0;
    int arrivals = 0;
    /// Whether a `cluster_start` has let every thread use it.
    bool is_announced = false;
    std::int64_t ended = 0;
    /// What the last phase hands on, and when the one before it ended.
    Ordering::SharedClock last;
    Moment end_before_last = 0;
    /// By warp, its latest wait for that one.
    std::map<const Warp*, Stamp> waits;

    // Of the present phase.
    int missing = 0;
    std::int64_t expected = 0, paid = 0;
    Clock clock;
    /// The last call that expected bytes, or else the first box.
    Stamp bytes_from;
    std::vector<Warp*> waiting;
  };

  struct Warp {
    Strand* strand = nullptr;
    /// Its threads in the block.
    Lanes lanes;
    /// What it last stopped at, and there the meeting or barrier, if any.
    Stamp stop;
    Meeting* meeting = nullptr;
    Phases* phases = nullptr;
    /// The machine's changes when it last found a loop stuck, or -1.
    std::int64_t stuck_at = -1;
    /// Its last wait, if that was for a phase that it had seen already, or for none.
    Id idle_wait = -1;
    const Phases* idle_at = nullptr;

    [[nodiscard]] Lane first() const { return strand->block->first + lanes.front(); }
  };

  /// An element of an Array, in all threads of a warpgroup.
  struct Sum {
    /// The product that has it, and where that one's sums start.
    Stamp product;
    std::int64_t first = 0;
    /// The last other access, and how many `begin_products` came before it.
    Id touched_by = -1;
    int touched_after = 0;
  };

  struct Group {
    Meeting meeting;
    int begins = 0;
    /// By region. Empty for one that no product takes.
    std::vector<std::vector<Sum>> sums;
    /// What the warps had done when they began on products with A in registers, and when that was.
    /// The end of such a product shows that all four have loaded their words.
    std::deque<std::pair<Moment, Ordering::SharedClock>> before_held;
    bool has_held_since_begin = false;
    /// Of each thread.
    int registers = 0;
  };

  struct OfBlock {
    /// By number. That of `barrier()` is 0.
    std::array<Meeting, 16> meetings;
    std::vector<Phases> barriers;
    std::vector<Group> groups;
    int spare_registers = 0;
  };

  struct ProxyFence {
    Moment moment, copies_finished;
  };

  /// For each thread and slot of a fragment, the element's position in a row-major matrix.
  using Positions = std::vector<int>;

  // cluster.cpp
  void start();
  bool find_work();
  void suspend(Stamp at, Meeting* meeting = nullptr, Phases* phases = nullptr);
  void wake(std::vector<Warp*>& warps);
  void execute_in_group(Id id, const Node& node);
  void require_guests_gone(int rank, int lifetime, const Clock& clock);
  void require_inside(const View& view, Stamp own, std::int64_t index, std::int64_t elements,
                      int alignment);
  /// Returns the index of the operand, an address, if that many elements from there are inside.
  std::int64_t index_of(Id id, std::size_t operand, Lane thread, std::int64_t elements);
  [[nodiscard]] const View& view_of(const Node& node, std::size_t operand) const;
  [[nodiscard]] const View& view_of(const Node& node, std::size_t operand, int rank) const;
  [[nodiscard]] std::int64_t number(const Node& node, std::size_t operand, Lane thread) const;
  [[noreturn]] void halt(Finding::Kind kind, Stamp own, const std::string& message,
                         const View* view = nullptr, std::int64_t index = 0);
  std::size_t draw(std::size_t count) { return random_bits(seed_, draws_++) % count; }
  [[nodiscard]] int rank_of(Lane thread) const { return thread / program_.block_span; }
  [[nodiscard]] int own_rank() const { return rank_of(warp_->first()); }
  [[nodiscard]] Group& own_group();
  [[nodiscard]] std::span<Warp> warps_of_block(int rank);
  [[nodiscard]] std::span<Warp> warps_of_group(const Warp& warp);

  // meetings.cpp
  bool meet(Id id, Meeting& meeting, int threads, bool waits, bool orders = true);
  void barrier(Id id, const Node& node);
  void named_barrier(Id id, const Node& node);
  void warp_barrier();
  bool gather_group(Id id);
  void set_registers(const Node& node);
  int require_rank(Stamp own, std::int64_t rank);
  void access_remote(Id id, const Node& node, const Lanes& active);

  // phases.cpp
  void init_phases(Id id, const Node& node, const Lanes& active);
  Phases& phases_at(Id id, std::size_t operand, Lane thread, int rank);
  void arrive(Id id, const Node& node, const Lanes& active);
  void wait_for_phase(Id id, const Node& node, const Lanes& active);
  void send(Id id, const Node& node, const Lanes& active);
  void require_waits_over(Phases& phases);
  void end_phase(Phases& phases);
  bool land_boxes();

  // copies.cpp
  void copy_async(Id id, const Node& node, const Lanes& active);
  void commit(Lane agent);
  void wait_for(Lane agent, int pending);
  void fence_async(const Lanes& active);
  void read_async(const View& view, Stamp own, std::int64_t index, int elements,
                  const Lanes& readers);
  void require_proxy_fence(const View& view, Stamp own, std::int64_t index, const Lanes& readers);

  // boxes.cpp
  template <class Visit>
  void for_each_piece(Id id, const Node& node, Lane thread, const Visit& visit);
  std::int64_t box_start(Id id, const Node& node, Lane thread);
  void load_box(Id id, const Node& node, Lane thread, int rank);
  void store_box(Id id, const Node& node, Lane thread);

  // matrices.cpp
  void move_matrices(Id id, const Node& node);
  void multiply(Id id, const Node& node);
  void multiply_async(Id id, const Node& node);
  void unpack(std::span<const Id> operands, std::span<const Warp> warps, const Positions& positions,
              Type type, float* matrix) const;
  void read_operand(Id id, std::size_t operand, Stamp own, const Lanes& readers);
  void add_product(Id id, std::span<const Warp> warps, int columns, bool adds);
  const Positions& sums_positions(int columns);

  // sums.cpp
  void require_uniform(Id id, std::size_t operand);
  void claim_sums(Stamp own, std::int64_t first, int count);
  void note_held_product();
  void wait_for_products(const Node& wait);

  // deadlock.cpp
  [[noreturn]] void report_standstill();
  void report_absent(Id id, std::span<const Warp> warps, const Meeting& meeting,
                     std::string_view group);
  [[nodiscard]] std::string awaited(const Warp& warp) const;

  Machine& machine_;
  Ordering& ordering_;
  const Program& program_;
  const Ir& ir_;
  const std::uint64_t seed_;
  const int starting_registers_;
  std::uint64_t draws_ = 0;
  Agents agents_;
  /// The launch's own, in the order of the kernel's maps.
  std::vector<const detail::TensorRecipe*> recipes_;
  /// By region: where its barriers start among a block's or -1, and whether products take it.
  std::vector<int> first_barrier_;
  std::vector<bool> holds_sums_;
  /// By number of columns.
  std::map<int, Positions> sums_positions_;
  /// The operands and the result of a product, row by row.
  std::vector<float> a_, b_, product_;

  // Of the running cluster.
  std::vector<Warp> warps_;
  Warp* warp_ = nullptr;
  /// Those that can go on, and those that may once the others have had their turn.
  std::vector<Warp*> ready_, yielded_, claiming_;
  std::vector<OfBlock> blocks_;
  Meeting meeting_;
  bool has_met_ = false;
  /// The barriers that have had all their arrivals, and wait for boxes.
  std::vector<Phases*> due_;
  /// By agent, when each of its pending groups was made.
  std::vector<std::vector<Moment>> groups_;
  /// By thread.
  std::vector<std::vector<ProxyFence>> proxy_fences_;
};

}  // namespace hone::checker
