// Records asynchronous copies and tensor maps.

#include "hone/hardware/copies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/ir/size_parts.hpp"
#include "dsl/trace/instruction.hpp"

namespace hone::detail {
namespace {

constexpr int piece_bytes = 16;

int element_bytes(MemoryHandle memory, Location where) {
  Trace& trace = Trace::current(where);
  return size_of(trace.ir.regions[trace.region_of(memory, where)].type);
}

void record_wait(Op op, int pending, Location where) {
  check_number("the number of pending groups", pending, 0, 63, 1, where);
  record_instruction({.op = op, .detail = pending, .where = where}, {});
}

void check_recipe(const TensorRecipe& recipe, int element, Location where) {
  for (const TensorRecipe::Dimension& dimension : recipe.dimensions) {
    const bool is_inner = &dimension == recipe.dimensions.data();
    const int step = is_inner ? piece_bytes / element : 1;
    check_number(is_inner ? "a box's last size" : "a box's size", dimension.box, step, 256, step,
                 where);
    check_number("a tensor map's size", dimension.size, 1, INT32_MAX, 1, where);
    if (is_inner && dimension.stride != 1) fail(where, "a tensor map's last stride must be 1");
    const bool is_sound = dimension.stride >= 0 && dimension.stride < (1LL << 40) / element &&
                          dimension.stride * element % piece_bytes == 0;
    if (is_inner || is_sound) continue;
    fail(where, fmt::format("a tensor map's strides are multiples of 16 bytes below 2^40, not {} "
                            "elements of {} bytes",
                            dimension.stride, element));
  }
  const int swizzle = recipe.swizzle;
  if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128)
    fail(where, fmt::format("a swizzled box has rows of 32, 64 or 128 bytes, not {}", swizzle));
}

}  // namespace

void copy_async(Place to, Place from, int elements, const Index& valid) {
  const Location where = to.index.where;
  const int element = element_bytes(to.memory, where), bytes = elements * element;
  if (bytes != 4 && bytes != 8 && bytes != piece_bytes)
    fail(where, fmt::format("copy_async moves 4, 8 or 16 bytes, not {}", bytes));
  const Operand valid_bytes = as_i32(valid * element);
  record_instruction({.op = Op::copy_async, .detail = bytes, .where = where},
                     {address_in(Storage::shared, to, elements),
                      address_in(Storage::global, from, elements), valid_bytes});
}

BoxMover::BoxMover(MemoryHandle buffer, const std::vector<Size>& sizes,
                   const std::vector<Size>& strides, const std::vector<int>& box, bool swizzled,
                   Location where)
    : buffer_(buffer) {
  if (buffer.storage != Storage::global) fail(where, "a tensor map is of a buffer");
  check_number("a tensor map's number of dimensions", std::ssize(sizes), 1,
               TensorRecipe::most_dimensions, 1, where);
  if (strides.size() != sizes.size() || box.size() != sizes.size())
    fail(where, "a tensor map has as many strides, and sizes of its box, as it has sizes");
  const int element = element_bytes(buffer, where);
  TensorRecipe recipe{{}, swizzled ? box.back() * element : 0};
  for (std::size_t i = sizes.size(); i-- > 0;) {
    recipe.dimensions.push_back({for_now(sizes[i]), for_now(strides[i]), box[i],
                                 formula_of(sizes[i]), formula_of(strides[i])});
  }
  check_recipe(recipe, element, where);

  Trace& trace = Trace::current(where);
  const int region = trace.region_of(buffer, where);
  auto& maps = trace.ir.tensor_maps;
  auto found = std::ranges::find_if(
      maps, [&](const TensorMapUse& map) { return map.region == region && map.recipe == recipe; });
  if (found == maps.end()) found = maps.insert(found, {region, std::move(recipe)});
  position_ = static_cast<int>(found - maps.begin());
  owner_ = trace.owner;
}

void BoxMover::record_use(Op op, std::vector<Operand> operands, const std::vector<Index>* corner,
                          unsigned blocks, Location where) const {
  Trace& trace = Trace::current(where);
  if (trace.owner != owner_) fail(where, "this tensor map belongs to another kernel");
  const TensorMapUse& map = trace.ir.tensor_maps[position_];
  const std::size_t rank = map.recipe.dimensions.size();
  const int region = map.region;
  if (corner != nullptr && corner->size() != rank)
    fail(where, fmt::format("this tensor map takes {} coordinates, not {}", rank, corner->size()));
  for (std::size_t i = corner != nullptr ? rank : 0; i-- > 0;)
    operands.push_back(as_i32((*corner)[i]));
  if (blocks >> unsigned(trace.ir.cluster) != 0)
    fail(where, fmt::format("the mask {:#b} names a block past the cluster's {}", blocks,
                            trace.ir.cluster));
  if (op == Op::store_box && trace.plan.slots[buffer_.index].role == Role::input)
    fail(where, "this tensor map is of an input, which is read-only");
  const Type type = trace.ir.regions[region].type;
  record_instruction({.op = op,
                      .type = type,
                      .detail = position_,
                      .width = piece_bytes / size_of(type),
                      .region = region,
                      .bits = blocks,
                      .where = where},
                     operands);
}

void BoxMover::prefetch(Location where) const {
  record_use(Op::prefetch_map, {}, nullptr, 0, where);
}

void BoxMover::load(Place to, const std::vector<Index>& corner, Place barrier,
                    unsigned blocks) const {
  record_use(Op::load_box, {address_in(Storage::shared, to), address_in(Storage::shared, barrier)},
             &corner, blocks, to.index.where);
}

void BoxMover::store(const std::vector<Index>& corner, Place from) const {
  record_use(Op::store_box, {address_in(Storage::shared, from)}, &corner, 0, from.index.where);
}

}  // namespace hone::detail

namespace hone::hardware {

void commit_copies(Location where) { detail::record_statement(detail::Op::commit_copies, where); }
void commit_stores(Location where) { detail::record_statement(detail::Op::commit_stores, where); }
void fence_async(Location where) { detail::record_statement(detail::Op::fence_async, where); }

void wait_for_copies(int pending, Location where) {
  detail::record_wait(detail::Op::wait_for_copies, pending, where);
}

void wait_for_stores(int pending, Location where) {
  detail::record_wait(detail::Op::wait_for_stores, pending, where);
}

}  // namespace hone::hardware
