#include "dsl/tiles/lowering/boxes.hpp"

#include <algorithm>

#include "dsl/ir/fragments.hpp"
#include "hone/dsl/threads.hpp"

namespace hone::tiling {
namespace {

using detail::warpgroup_threads;

constexpr int most_box_rows = 256;

/// One that every tile sees alike needs no dimension.
bool is_broadcast(const TensorView& tensor, const Subscript& subscript, int axis) {
  return subscript.form == Subscript::Form::uniform && subscript.is_plain &&
         tensor.strides[axis] == 0;
}

/// Each block of a cluster loads a part of the rows.
int rows_of_a_part(const Geometry& geometry, const OperandBuffer& buffer) {
  return buffer.rows / (geometry.is_multicast(buffer.multiplication, buffer.side)
                            ? geometry.schedule.cluster
                            : 1);
}

int rows_of_a_box(int rows) {
  int own = std::min(rows, most_box_rows);
  while (rows % own != 0) own -= 8;
  return own;
}

}  // namespace

void in_one_thread(const Condition& is_the_warp, const std::function<void()>& body) {
  // Only this instruction tells the compiler that one thread is left. Else it loops over the lanes
  // at each use of a tensor map.
  const std::string ptx =
      R"(asm volatile("{ .reg .pred p; elect.sync _|p, %1; selp.s32 %0, 1, 0, p; }" : "=r"(out0) : "r"(in0));)";
  const auto first_lane = [](const Value<std::uint32_t>&) {
    return cast<std::int32_t>(thread_id() % detail::warp_threads == 0);
  };
  branch_on(is_the_warp, [&] {
    branch_on(intrinsic({"elect", ptx, "", 90}, first_lane, Value<std::uint32_t>(~0U)) != 0, body);
  });
}

void meet_in_group(const Index& group) { hardware::named_barrier(group + 2, warpgroup_threads); }

bool has_boxes(const Arrangement& arrangement, Id access, int col_span) {
  const TensorView& tensor = arrangement.tensor_of(access);
  const auto& subscripts = arrangement.analysis.subscripts(access);
  if (arrangement.unit_span(access) != col_span ||
      !tensor.is_aligned(tensor.unit_axis(), piece_bytes / size_of(tensor.type)))
    return false;
  for (int axis = 0; axis < std::ssize(subscripts); ++axis) {
    if (!is_broadcast(tensor, subscripts[axis], axis) && tensor.strides[axis] == 0 &&
        tensor.sizes[axis] != 1)
      return false;
  }
  return true;
}

AccessMap::AccessMap(const Arrangement& arrangement, Id access, std::array<int, 2> spans,
                     std::array<int, 2> box)
    : access_(access), spans_(spans) {
  const TensorView& tensor = arrangement.tensor_of(access);
  const auto& subscripts = arrangement.analysis.subscripts(access);
  const int piece = piece_bytes / size_of(tensor.type);
  std::vector<Size> sizes, strides;
  std::vector<int> extents;
  for (const int span : {-1, spans[0], spans[1]}) {
    for (int axis = 0; axis < std::ssize(subscripts); ++axis) {
      if (subscripts[axis].span != span || is_broadcast(tensor, subscripts[axis], axis)) continue;
      axes_.push_back(axis);
      sizes.push_back(tensor.sizes[axis]);
      // The stride of an axis with one position may be anything.
      strides.push_back(span == spans[1] ? 1
                                         : ceil_div(max(tensor.strides[axis], 1), piece) * piece);
      extents.push_back(span < 0 ? 1 : box.at(span == spans[0] ? 0 : 1));
    }
  }
  mover_.emplace(tensor.memory, sizes, strides, extents, true, Location{});
}

std::vector<Index> AccessMap::corner(Evaluator& evaluator, const Index& row,
                                     const Index& col) const {
  std::vector<Index> corner;
  for (const int axis : axes_) {
    const Subscript& subscript = evaluator.analysis.subscripts(access_)[axis];
    if (subscript.span >= 0) {
      corner.push_back(evaluator.start(subscript.span) + (subscript.span == spans_[0] ? row : col));
      continue;
    }
    // A coordinate has 32 bits, and must not wrap into the tensor.
    const Index position(evaluator.uniform(subscript.node));
    corner.push_back(subscript.is_plain ? position : min(max(position, -1), INT32_MAX));
  }
  return corner;
}

Channel::Channel(const Arrangement& arrangement, std::vector<OperandBuffer*> buffers)
    : geometry_(arrangement.geometry),
      buffers_(std::move(buffers)),
      stages_(buffers_.front()->copies),
      is_multicast_(std::ranges::any_of(buffers_,
                                        [&](const OperandBuffer* own) {
                                          return geometry_.is_multicast(own->multiplication,
                                                                        own->side);
                                        })),
      full_("full", stages_, 1),
      empty_("empty", stages_,
             geometry_.schedule.threads / warpgroup_threads *
                 (is_multicast_ ? geometry_.schedule.cluster : 1)) {
  for (const OperandBuffer* buffer : buffers_) {
    maps_.emplace_back(
        arrangement, buffer->factor.node, std::array{buffer->row_span, buffer->col_span},
        std::array{rows_of_a_box(rows_of_a_part(geometry_, *buffer)), buffer->shape.chunk_cols()});
  }
}

void Channel::prefetch() const {
  for (const AccessMap& map : maps_) map.mover().prefetch({});
}

void Channel::begin_role() {
  stage_and_phase_.clear();
  for (const char* name : {"stage", "phase"}) stage_and_phase_.emplace_back(name, 0);
}

Index Channel::stage() const { return within(stage_and_phase_[0], 0, stages_ - 1); }

void Channel::advance() {
  Var<std::int32_t>&stage = stage_and_phase_[0], &phase = stage_and_phase_[1];
  const Condition wraps = stage == stages_ - 1;
  phase = select(wraps, phase ^ 1, phase);
  stage = select(wraps, 0, stage + 1);
}

void Channel::produce(Evaluator& evaluator) {
  const Index own = stage();
  int bytes = 0;
  for (const OperandBuffer* buffer : buffers_)
    bytes += buffer->shape.count() * size_of(buffer->type);
  empty_[own].wait(stage_and_phase_[1] ^ 1);
  full_[own].arrive_and_expect(bytes);
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const OperandBuffer& buffer = *buffers_[i];
    const int rows = rows_of_a_part(geometry_, buffer);
    const unsigned blocks =
        rows < buffer.rows ? (1U << unsigned(geometry_.schedule.cluster)) - 1 : 0;
    const Index top = blocks != 0 ? hardware::cluster_rank() * rows : Index(0);
    for (int col = 0; col < buffer.cols; col += buffer.shape.chunk_cols()) {
      for (int row = 0; row < rows; row += rows_of_a_box(rows)) {
        const Index to = own * buffer.shape.count() + buffer.shape.start(top + row, col);
        maps_[i].mover().load({buffer.memory, to.operand()},
                              maps_[i].corner(evaluator, top + row, col), full_[own].place(),
                              blocks);
      }
    }
  }
  advance();
}

void Channel::take() {
  const Index own = stage();
  full_[own].wait(stage_and_phase_[1]);
  for (OperandBuffer* buffer : buffers_) buffer->current = own.operand();
  advance();
}

void Channel::hand_back(int age, const Condition& condition) const {
  const Index next = stage(), lane = thread_id() % warpgroup_threads;
  branch_on(both(condition, lane < (is_multicast_ ? geometry_.schedule.cluster : 1)), [&] {
    const hardware::Barrier own =
        empty_[select(next > age, next - (age + 1), next + (stages_ - age - 1))];
    is_multicast_ ? own.arrive_at(lane) : own.arrive();
  });
}

}  // namespace hone::tiling
