#include "tests/dsl/hardware/products.hpp"

namespace hone::test {
namespace {

using namespace hardware;

/// A or B: its stages in shared memory, and the map that fills them.
template <class T>
struct StagedOperand {
  /// Each of `parts` blocks loads a part of the rows, for all of them.
  StagedOperand(const char* name, const In<T>& buffer, int size, int extent, bool k_along_rows,
                int parts, const ProductShape& shape)
      : along_rows(k_along_rows),
        rows(along_rows ? extent : shape.tile_k),
        cols(along_rows ? shape.tile_k : extent),
        box_rows(rows / parts),
        tile(name, rows, cols, shape.stages),
        map(buffer, {along_rows ? size : shape.k, along_rows ? shape.k : size},
            {along_rows ? shape.k : size, 1}, {box_rows, tile.chunk_cols()}, BoxLayout::swizzled) {}

  [[nodiscard]] SharedOperand<T> at(Index first, int k, Index stage) const {
    return along_rows ? tile.along_rows(first, k, stage) : tile.along_columns(k, first, stage);
  }

  bool along_rows;
  int rows, cols, box_rows;
  SharedTile<T> tile;
  TensorMap<T> map;
};

/// Where a role is in the ring of stages.
struct RingPosition {
  RingPosition(int count, int first_parity) : stages(count), parity("parity", first_parity) {}

  void advance(bool flips = true) {
    stage += 1;
    when(stage == stages, [&] {
      stage = 0;
      if (flips) parity ^= 1;
    });
  }

  int stages;
  Var<std::int32_t> stage{"stage", 0};
  Var<std::int32_t> parity;
};

template <class T>
class GroupKernel {
 public:
  explicit GroupKernel(const ProductJob<T>& job) : job_(job) {}

  void trace() {
    job_.cluster > 1 ? cluster_barrier() : barrier();
    when(thread_id() < 128, [&] {
      if (job_.consumers == 2) release_registers(40);
      when(thread_id() == 0, [&] { produce(); });
    }).otherwise([&] {
      const int budget = has(Fault::too_many_registers) ? 240 : 232;
      if (job_.consumers == 2) claim_registers(job_.mark("claim", budget));
      consume();
    });
    if (job_.cluster > 1 && !has(Fault::no_last_cluster_barrier)) cluster_barrier();
  }

 private:
  static constexpr int piece_cols = 32;

  [[nodiscard]] bool has(Fault fault) const { return job_.fault == fault; }

  /// The blocks of a cluster have tiles below each other, and so share B.
  void for_each_tile(const std::function<void(Index top, Index left)>& body) const {
    const auto down = ceil_div(job_.m, tile_m_ * job_.cluster),
               across = ceil_div(job_.n, job_.tile_n);
    for (const Index tile : range(block_id() / job_.cluster, down * across, job_.clusters))
      body((tile % down * job_.cluster + cluster_rank()) * tile_m_, tile / down * job_.tile_n);
  }

  void load(const StagedOperand<T>& operand, Index first, Index k, Index stage) const {
    const bool is_shared = operand.box_rows < operand.rows;
    const Index row = is_shared ? cluster_rank() * operand.box_rows : Index(0);
    for (int col = 0; col < operand.cols; col += operand.tile.chunk_cols()) {
      const auto to = job_.mark("load", address(operand.tile, operand.tile.at(row, col, stage)));
      operand.map.load(
          to, {row + (operand.along_rows ? first : k), col + (operand.along_rows ? k : first)},
          full_[stage], is_shared ? (1U << job_.cluster) - 1 : 0);
    }
  }

  void produce() const {
    const int error = has(Fault::too_few_bytes) ? -128 : has(Fault::too_many_bytes) ? 128 : 0;
    const int bytes = (tile_m_ + job_.tile_n) * job_.tile_k * 2 + error;
    RingPosition ring(job_.stages, has(Fault::producer_starts_on_wrong_phase) ? 0 : 1);
    a_.map.prefetch();
    for_each_tile([&](Index top, Index left) {
      for (const Index k : range(0, job_.k, job_.tile_k)) {
        if (!has(Fault::no_wait_for_room)) job_.mark("room", empty_[ring.stage]).wait(ring.parity);
        job_.mark("expect", full_[ring.stage]).arrive_and_expect(bytes);
        load(a_, top, k, ring.stage);
        load(b_, left, k, ring.stage);
        ring.advance();
      }
    });
  }

  void release(Index stage) const {
    when(member_ < job_.cluster, [&] {
      if (job_.cluster == 1 || has(Fault::release_to_own_block_only)) return empty_[stage].arrive();
      job_.mark("release", empty_[stage]).arrive_at(member_);
    });
  }

  [[nodiscard]] Values<std::uint32_t> held_a(int k, Index stage) const {
    const Index first = group_ * 64 + member_ / 32 * 16, lane = member_ % 32;
    if (a_.along_rows)
      return load_matrices(
          address(a_.tile, a_.tile.at(first + lane % 16, k + lane / 16 * 8, stage)), 4);
    const Index index = a_.tile.at(k + lane / 16 * 8 + lane % 8, first + lane / 8 % 2 * 8, stage);
    return load_matrices(address(a_.tile, index), 4, Orientation::transposed);
  }

  void multiply_stage(Index stage, Value<bool> adds) const {
    std::vector<Values<std::uint32_t>> held;
    for (int k = 0; job_.holds_a && k < job_.tile_k; k += 16) held.push_back(held_a(k, stage));
    if (!has(Fault::no_begin_products)) begin_products();
    for (int k = 0; k < job_.tile_k; k += 16) {
      const auto sums = job_.mark("multiply", address(sums_, 0));
      const Value<bool> goes_on = k > 0 ? Value<bool>(true) : adds;
      if (job_.holds_a) {
        multiply_async(sums, job_.tile_n, held[k / 16], b_.at(0, k, stage), goes_on);
      } else {
        multiply_async(sums, job_.tile_n, a_.at(group_ * 64, k, stage), b_.at(0, k, stage),
                       goes_on);
      }
    }
    commit_products();
  }

  void consume() const {
    RingPosition ring(job_.stages, has(Fault::consumer_starts_on_wrong_phase) ? 1 : 0);
    Var<std::int32_t> previous("previous", 0);
    for_each_tile([&](Index top, Index left) {
      for (const Index k : range(0, job_.k, job_.tile_k)) {
        if (!has(Fault::no_wait_for_boxes)) job_.mark("wait", full_[ring.stage]).wait(ring.parity);
        multiply_stage(ring.stage, k > 0);
        wait_for_products(has(Fault::early_release) ? 2 : job_.holds_a ? 0 : 1);
        when(k > 0, [&] { release(previous); });
        previous = ring.stage;
        ring.advance(!has(Fault::consumer_keeps_its_phase));
      }
      if (has(Fault::sums_not_taken_back)) {
        wait_for_products(0);
      } else {
        wait_for_products(has(Fault::sums_read_in_flight) ? 1 : 0, sums_);
      }
      release(previous);
      job_.stores_boxes ? store_boxes(top + group_ * 64, left)
                        : store_elements(top + group_ * 64, left);
    });
    if (job_.stores_boxes && !has(Fault::no_last_wait_for_stores))
      when(member_ == 0, [] { wait_for_stores(0); });
  }

  [[nodiscard]] Value<T> rounded(int slot) const {
    return cast<T>(sums_[job_.mark("read sums", slot)]);
  }

  void store_elements(Index top, Index left) const {
    for (int i = 0; i < job_.tile_n / 2; ++i) {
      const Index row = top + member_ / 32 * 16 + member_ % 32 / 4 + (i & 2) * 4;
      const Index col = left + i / 4 * 8 + member_ % 4 * 2 + (i & 1);
      when(all(row < job_.m, col < job_.n), [&] { job_.c[row * job_.n + col] = rounded(i); });
    }
  }

  /// Each warpgroup takes turns at two buffers, of which a tile uses each as often.
  void store_boxes(Index top, Index left) const {
    const TensorMap<T> map(job_.c, {job_.m, job_.n}, {job_.n, 1}, {64, piece_cols},
                           BoxLayout::swizzled);
    const auto bits = [&](int slot) {
      return cast<std::uint32_t>(bit_cast<std::uint16_t>(rounded(slot)));
    };
    for (int first = 0; first < job_.tile_n; first += piece_cols) {
      const Index buffer = group_ * 2 + first / piece_cols % 2;
      if (!has(Fault::no_wait_for_stores)) when(member_ == 0, [] { wait_for_stores(1); });
      named_barrier(1 + group_, 128);
      for (int col = 0; col < piece_cols; col += 16) {
        Values<std::uint32_t> words;
        for (int i = 0; i < 8; i += 2) {
          const int slot = (first + col) / 2 + i;
          words.push_back(bits(slot) | bits(slot + 1) << 16U);
        }
        const Index index =
            staging_.at(member_ / 32 * 16 + member_ % 16, col + member_ % 32 / 16 * 8, buffer);
        store_matrices(job_.mark("stage", address(staging_, index)), words);
      }
      if (!has(Fault::no_proxy_fence)) fence_async();
      named_barrier(1 + group_, 128);
      when(member_ == 0, [&] {
        const auto from = job_.mark("store", address(staging_, staging_.at(0, 0, buffer)));
        map.store({top, left + first}, from);
        commit_stores();
      });
    }
  }

  const ProductJob<T>& job_;
  const int tile_m_ = 64 * job_.consumers;
  const StagedOperand<T> a_{"a_tile", job_.a, job_.m, tile_m_, job_.a_along_rows, 1, job_};
  const StagedOperand<T> b_{"b_tile",          job_.b,       job_.n, job_.tile_n,
                            job_.b_along_rows, job_.cluster, job_};
  const SharedTile<T> staging_{"staging", 64, piece_cols, 2 * job_.consumers};
  const Barriers full_{"full", job_.stages, 1};
  const Barriers empty_{"empty", job_.stages, job_.consumers* job_.cluster};
  const Array<float> sums_{"sums", job_.tile_n / 2};
  /// Which consumer the thread belongs to, and its position there.
  const Index group_ = thread_id() / 128 - 1, member_ = thread_id() % 128;
};

}  // namespace

template <class T>
void group_product(const ProductJob<T>& job) {
  job.plan.launch("group_product", Grid{job.clusters * job.cluster},
                  Block{128 * (1 + job.consumers)}, [&] { GroupKernel<T>(job).trace(); },
                  {.min_blocks = 1, .cluster = job.cluster});
}

template void group_product(const ProductJob<bf16>&);
template void group_product(const ProductJob<f16>&);

}  // namespace hone::test
