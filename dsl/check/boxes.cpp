// The loads and stores of tensor maps.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "dsl/check/cluster.hpp"

namespace hone::checker {
namespace {

/// A swizzle moves pieces of this many bytes.
constexpr int box_piece_bytes = 16;

std::int64_t elements_of_box(const detail::TensorRecipe& recipe) {
  std::int64_t count = 1;
  for (const auto& dimension : recipe.dimensions) count *= dimension.box;
  return count;
}

}  // namespace

/// Where the box starts in its shared array.
std::int64_t Cluster::box_start(Id id, const Node& node, Lane thread) {
  const detail::TensorRecipe& recipe = *recipes_[node.detail];
  const View& view = view_of(node, 0);
  const Stamp own = machine_.stamp(id, thread);
  const int alignment = std::max(128, 8 * recipe.swizzle);
  const std::int64_t start = number(node, 0, thread);
  require_inside(view, own, start, elements_of_box(recipe), alignment / view.element_bytes);
  if (ir_.regions[ir_[node.operands[0]].region].alignment < alignment) {
    halt(Finding::Kind::misaligned, own,
         fmt::format(" as a box, so {} must be aligned to {} bytes", *view.name, alignment), &view,
         start);
  }
  return start;
}

/// Calls `visit(in_array, in_buffer, inside, count)` for each piece of the box. Of its `count`
/// elements the first `inside` lie in the tensor.
template <class Visit>
void Cluster::for_each_piece(Id id, const Node& node, Lane thread, const Visit& visit) {
  const detail::TensorRecipe& recipe = *recipes_[node.detail];
  const auto& dimensions = recipe.dimensions;
  const View& buffer = machine_.block_->views[node.region];
  const Stamp own = machine_.stamp(id, thread);
  const int bytes = buffer.element_bytes, count = box_piece_bytes / bytes;
  const std::int64_t start = box_start(id, node, thread), elements = elements_of_box(recipe);

  std::array<std::int64_t, detail::TensorRecipe::most_dimensions> corner{};
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    corner.at(d) = number(node, node.operands.size() - dimensions.size() + d, thread);
    if (corner.at(d) >= 0 || node.op == Op::load_box) continue;
    halt(Finding::Kind::out_of_bounds, own,
         fmt::format(
             " stores a box at the coordinate {}, and only a load may start before its tensor",
             corner.at(d)));
  }
  if (corner[0] % count != 0) {
    halt(Finding::Kind::misaligned, own,
         fmt::format(" gives a box of {} the last coordinate {}, which must be a multiple of {}",
                     *buffer.name, corner[0], count));
  }

  for (std::int64_t offset = 0; offset < elements; offset += count) {
    std::int64_t rest = offset, in_buffer = 0, inside = count;
    for (std::size_t d = 0; d < dimensions.size(); ++d) {
      const std::int64_t at = corner[d] + rest % dimensions[d].box;
      rest /= dimensions[d].box;
      if (at < 0 || at >= dimensions[d].size) inside = 0;
      if (inside == 0) break;
      if (d == 0) inside = std::min(inside, dimensions[d].size - at);
      in_buffer += at * dimensions[d].stride;
    }
    if (inside > 0) require_inside(buffer, own, in_buffer, inside, 1);
    visit(detail::swizzled(int(start + offset) * bytes, recipe.swizzle) / bytes, in_buffer,
          int(inside), count);
  }
  machine_.count_operations(elements);
}

void Cluster::load_box(Id id, const Node& node, Lane thread, int rank) {
  Phases& phases = phases_at(id, 1, thread, rank);
  const View &buffer = machine_.block_->views[node.region], &array = view_of(node, 0, rank);
  Store& memory = *array.store;
  const Stamp issuer = machine_.stamp(id, thread);
  Stamp own = issuer;
  own.agent = phases.agent;
  for_each_piece(id, node, thread,
                 [&](int in_array, std::int64_t in_buffer, int inside, int count) {
                   std::byte* to = &memory.bytes[in_array * array.element_bytes];
                   std::memset(to, 0, box_piece_bytes);
                   if (inside > 0) machine_.read(buffer, issuer, in_buffer, inside, to);
                   for (int i = 0; buffer.store->contested && i < inside; ++i) {
                     const Stamp write = buffer.store->history[in_buffer + i].write;
                     if (!ordering_.in_this_launch(write)) continue;
                     if (Finding* finding =
                             machine_.report(Finding::Kind::race, own, &buffer, in_buffer + i)) {
                       finding->message += fmt::format(
                           ", which is written at {}, and a tensor map is sure to see only what "
                           "earlier launches wrote",
                           machine_.place_of(write.node));
                     }
                   }
                   for (int i = in_array; i < in_array + count; ++i) {
                     machine_.watch_write(array, own, i, false);
                     // Whoever waits for the box comes after these reads, though its clock may not
                     // say so.
                     memory.history[i].reads = {};
                     memory.defined[i] = 1;
                   }
                   phases.paid += box_piece_bytes;
                 });
  if (phases.bytes_from.moment == 0) phases.bytes_from = own;
  memory.guests[own.agent] = own;
}

void Cluster::store_box(Id id, const Node& node, Lane thread) {
  const View &buffer = machine_.block_->views[node.region], &array = view_of(node, 0);
  Stamp reading = machine_.stamp(id, thread), writing = reading;
  reading.agent = agents_.stores(reading.thread);
  writing.agent = agents_.unawaited();
  const Lanes readers{reading.thread};
  for_each_piece(
      id, node, thread, [&](int in_array, std::int64_t in_buffer, int inside, int count) {
        if (inside == 0) return;
        if (inside < count) {
          halt(Finding::Kind::out_of_bounds, writing,
               ", past the end of its tensor's row: a box is stored in whole pieces of 16 bytes",
               &buffer, in_buffer + inside);
        }
        read_async(array, reading, in_array, inside, readers);
        machine_.write(buffer, writing, in_buffer, inside,
                       &array.store->bytes[in_array * array.element_bytes]);
      });
  array.store->guests[reading.agent] = reading;
}

}  // namespace hone::checker
