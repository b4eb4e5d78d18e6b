// The instructions of tensor cores, by the tables of dsl/ir/fragments.hpp.

#include <fmt/format.h>

#include <cstring>

#include "dsl/check/cluster.hpp"

namespace hone::checker {
namespace {

using detail::product_depth;
using detail::warp_threads;

/// A row of a square matrix, which is also the piece that a swizzle moves.
constexpr int row_halves = 8;
constexpr int warp_rows = 16;
/// The multiply-adds that take about as long as one operation of a thread.
constexpr int products_in_an_operation = 8;

std::vector<int> positions_of(const detail::FragmentTable& table, int threads, int row_stride,
                              int column_stride) {
  std::vector<int> positions;
  positions.reserve(threads * table.slots());
  for (int thread = 0; thread < threads; ++thread) {
    for (int slot = 0, slots = table.slots(); slot < slots; ++slot) {
      const auto [row, column] = table.position(thread, slot);
      positions.push_back(row * row_stride + column * column_stride);
    }
  }
  return positions;
}

float widened(Type type, std::uint16_t bits) {
  if (type == Type::bf16) return std::bit_cast<float>(std::uint32_t{bits} << 16U);
  return float(std::bit_cast<f16>(bits));
}

/// The fixed sizes of the inner loops let the compiler use vectors.
void multiply_matrices(const float* a, const float* b, int rows, int columns, float* product) {
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; column += row_halves) {
      std::array<float, row_halves> sums{};
      for (int k = 0; k < product_depth; ++k) {
#pragma GCC unroll 8
        for (int i = 0; i < row_halves; ++i)
          sums[i] += a[row * product_depth + k] * b[k * columns + column + i];
      }
      std::memcpy(&product[row * columns + column], sums.data(), sizeof sums);
    }
  }
}

}  // namespace

/// A warp's are the first of a warpgroup's.
const Cluster::Positions& Cluster::sums_positions(int columns) {
  Positions& positions = sums_positions_[columns];
  if (positions.empty())
    positions =
        positions_of(detail::sums_fragment(4, columns), detail::warpgroup_threads, columns, 1);
  return positions;
}

/// An element counts as accessed by the lane that holds it.
void Cluster::move_matrices(Id id, const Node& node) {
  static const std::array squares{
      positions_of(detail::square_fragment(false), warp_threads, row_halves, 1),
      positions_of(detail::square_fragment(true), warp_threads, row_halves, 1)};
  const Positions& square = squares.at(node.detail);
  const View& view = view_of(node, 0);
  const Lanes& lanes = warp_->lanes;
  const bool loads = node.op == Op::load_matrices;
  for (int matrix = 0; matrix < node.width; ++matrix) {
    std::array<std::int64_t, row_halves> rows{};
    for (int r = 0; r < row_halves; ++r)
      rows.at(r) = index_of(id, 0, lanes[matrix * row_halves + r], row_halves);
    Register words = machine_.at(loads ? id : node.operands[1 + matrix]);
    if (loads) words.words += matrix * warp_threads;
    for (int lane = 0; lane < warp_threads; ++lane) {
      const Stamp own = machine_.stamp(id, lanes[lane]);
      Word& word = words[lanes[lane]];
      std::array halves{std::uint16_t(word), std::uint16_t(word >> 16U)};
      for (int slot = 0; slot < 2; ++slot) {
        const int position = square[2 * lane + slot];
        const std::int64_t index = rows[position / row_halves] + position % row_halves;
        if (loads) {
          machine_.read(view, own, index, 1, &halves[slot]);
        } else {
          machine_.write(view, own, index, 1, &halves[slot]);
        }
      }
      if (loads) word = halves[0] | Word{halves[1]} << 16U;
    }
  }
  machine_.count_operations(2 * node.width * warp_threads);
}

/// Gathers a matrix from the words that the warps hold.
void Cluster::unpack(std::span<const Id> operands, std::span<const Warp> warps,
                     const Positions& positions, Type type, float* matrix) const {
  const std::size_t count = operands.size();
  for (std::size_t w = 0; w < warps.size(); ++w) {
    for (std::size_t i = 0; i < count; ++i) {
      const Register words = program_.locate(operands[i], warps[w].strand->words.data());
      for (Lane lane = 0; lane < warp_threads; ++lane) {
        const int* at = &positions[2 * ((w * warp_threads + lane) * count + i)];
        matrix[at[0]] = widened(type, std::uint16_t(words[lane]));
        matrix[at[1]] = widened(type, std::uint16_t(words[lane] >> 16U));
      }
    }
  }
}

/// Multiplies `a_` and `b_` into the sums of these warps.
void Cluster::add_product(Id id, std::span<const Warp> warps, int columns, bool adds) {
  const Node& node = ir_[id];
  const int rows = warp_rows * static_cast<int>(warps.size()), slots = columns / 2;
  product_.resize(rows * columns);
  multiply_matrices(a_.data(), b_.data(), rows, columns, product_.data());

  const View& view = view_of(node, 0);
  Store& memory = *view.store;
  const int* position = sums_positions(columns).data();
  for (const Warp& warp : warps) {
    const Register indices = program_.locate(node.operands[0], warp.strand->words.data());
    for (const Lane t : warp.lanes) {
      const auto index = static_cast<std::int64_t>(indices[t]);
      require_inside(view, machine_.stamp(id, t), index, slots, 1);
      std::uint8_t* defined = &memory.defined[t * view.count + index];
      std::byte* bytes = &memory.bytes[(t * view.count + index) * sizeof(float)];
      for (int slot = 0; slot < slots; ++slot, bytes += sizeof(float)) {
        if (adds && defined[slot] == 0)
          machine_.report_undefined(view, machine_.stamp(id, t), index + slot);
        float sum = 0;
        if (adds) std::memcpy(&sum, bytes, sizeof sum);
        sum += product_[*position++];
        std::memcpy(bytes, &sum, sizeof sum);
        defined[slot] = 1;
      }
    }
  }
  machine_.count_operations(rows * columns * product_depth / products_in_an_operation);
}

void Cluster::multiply(Id id, const Node& node) {
  constexpr int columns = 8;
  static const Positions of_b = positions_of(detail::b_fragment(), warp_threads, 1, columns);
  const std::span<const Warp> warp(warp_, 1);
  const auto type = static_cast<Type>(node.detail);
  a_.resize(warp_rows * product_depth);
  b_.resize(product_depth * columns);
  unpack(std::span(node.operands).subspan(1, 4), warp, sums_positions(product_depth), type,
         a_.data());
  unpack(std::span(node.operands).subspan(5, 2), warp, of_b, type, b_.data());
  Word always = 1;
  watch_sums(id, ir_[node.operands[0]].region, machine_.at(node.operands[0]), {&always},
             columns / 2, warp_->lanes);
  add_product(id, warp, columns, true);
}

/// Reads the product's B, which is its operand 2, into `b_`, or its A into `a_`.
void Cluster::read_operand(Id id, std::size_t operand, Stamp own, const Lanes& readers) {
  constexpr int half_bytes = 2;
  const Node& node = ir_[id];
  const detail::GroupProduct& product = ir_.products[node.detail];
  const bool is_b = operand == 2;
  const auto [k_along_rows, swizzle, chunk_bytes] = is_b ? product.b : product.a;
  const int extent = is_b ? product.columns : 4 * warp_rows, width = swizzle / half_bytes;
  // The steps in the matrix along k and along its other axis, and then along a piece and across.
  const int k_step = is_b ? extent : 1, other_step = is_b ? 1 : product_depth;
  const int along = k_along_rows ? k_step : other_step, down = k_along_rows ? other_step : k_step;
  float* matrix = (is_b ? b_ : a_).data();

  require_uniform(id, operand);
  const View& view = view_of(node, operand);
  const std::int64_t start = number(node, operand, warp_->lanes.front());
  require_inside(view, own, start, 1, 1);
  if (start % (8 * width) >= width || start % (k_along_rows ? product_depth : width) != 0) {
    halt(Finding::Kind::misaligned, own,
         fmt::format(
             " as the start of an operand, whose row must be a multiple of 8, and its column of {}",
             k_along_rows ? product_depth : width),
         &view, start);
  }
  for (int row = 0; row < (k_along_rows ? extent : product_depth); ++row) {
    for (int column = 0; column < (k_along_rows ? product_depth : extent); column += row_halves) {
      const int byte =
          (int(start) + row * width + column % width) * half_bytes + column / width * chunk_bytes;
      const int index = detail::swizzled(byte, swizzle) / half_bytes;
      require_inside(view, own, index, row_halves, 1);
      read_async(view, own, index, row_halves, readers);
      std::array<std::uint16_t, row_halves> piece{};
      std::memcpy(piece.data(), &view.store->bytes[index * half_bytes], sizeof piece);
      for (int i = 0; i < row_halves; ++i)
        matrix[row * down + (column + i) * along] = widened(product.type, piece[i]);
    }
  }
  view.store->guests[own.agent] = own;
}

void Cluster::multiply_async(Id id, const Node& node) {
  const detail::GroupProduct& product = ir_.products[node.detail];
  const std::span<const Warp> warps = warps_of_group(*warp_);
  const Lane first = warps.front().first(), lane = warp_->lanes.front();
  const Stamp own{ordering_.now(), id, first, agents_.products(first)};
  const Lanes readers = ordering_.representatives(first, detail::warpgroup_threads);
  a_.resize(warps.size() * warp_rows * product_depth);
  b_.resize(product_depth * product.columns);
  if (node.op == Op::multiply_held) {
    note_held_product();
    unpack(std::span(node.operands).subspan(3, 4), warps, sums_positions(product_depth),
           product.type, a_.data());
  } else {
    read_operand(id, 3, own, readers);
  }
  read_operand(id, 2, own, readers);
  require_uniform(id, 0);
  require_uniform(id, 1);
  claim_sums(own, index_of(id, 0, lane, product.columns / 2), product.columns / 2);
  add_product(id, warps, product.columns, number(node, 1, lane) != 0);
}

}  // namespace hone::checker
