#include "tests/dsl/random/builder.hpp"

#include <algorithm>
#include <limits>

#include "hone/detail/random_bits.hpp"

namespace hone::test::programs {

Bits Builder::random() { return random_bits(program_.seed, draws_++); }

int Builder::add(Step step) {
  if (std::ranges::count(step.operands, refused) > 0) return refused;
  const int position = int(program_.steps.size());
  program_.steps.push_back(std::move(step));
  // A step in a body may change what the steps before it see in the next round.
  const int first = depth_ > 0 ? 0 : position;
  if (run_from(first)) return position;
  program_.steps.pop_back();
  run_from(first);
  return refused;
}

int Builder::apply(Kind kind, const std::vector<int>& operands) {
  if (operands[0] == refused) return refused;
  return add({kind, compares(kind) ? Type::boolean : type(operands[0]), operands});
}

int Builder::load(Type type) {
  if (!storable(type)) return cast(type, load(type == Type::index ? Type::i64 : Type::i8));
  const int row = constant(Type::index, Bits(below(input_rows)) * thread_count);
  return add({Kind::load, type, {apply(Kind::add, {add({Kind::thread}), row})}});
}

void Builder::output(int value) {
  if (value == refused) return;
  // The bits of a NaN are a device's own choice.
  if (std::ranges::any_of(seen(value), [&](Bits bits) { return is_nan(type(value), bits); })) {
    if (half(type(value))) value = cast(Type::f32, value);
    value = apply(Kind::select,
                  {value, constant(type(value), 1 << 30), apply(Kind::eq, {value, value})});
  }
  apply(Kind::output, {value});
}

void Builder::nest(const Step& step, const std::function<void(int)>& body,
                   const std::function<void(int)>& otherwise) {
  Step open = step;
  open.body_end = open.end = std::numeric_limits<int>::max();
  const int position = add(open);
  if (position == refused) return;
  ++depth_;
  body(position);
  program_.steps[position].body_end = int(program_.steps.size());
  if (otherwise) otherwise(position);
  program_.steps[position].end = int(program_.steps.size());
  --depth_;
}

bool Builder::run_from(int first) {
  const int count = int(program_.steps.size());
  if (first == 0) program_.digests = {};
  seen_.resize(first);
  seen_.resize(count);
  program_.values.resize(first);
  program_.values.resize(count, std::vector<Bits>(thread_count));
  for (int thread = 0; thread < thread_count; ++thread) {
    if (!run(first, count, thread)) return false;
  }
  return true;
}

bool Builder::run(int first, int end, int thread) {
  end = std::min(end, int(program_.steps.size()));
  for (int i = first; i < end; i = std::max(i + 1, program_.steps[i].end)) {
    const Step& step = program_.steps[i];
    if (step.kind == Kind::branch) {
      const bool holds = program_.values[step.operands[0]][thread] != 0;
      if (!(holds ? run(i + 1, step.body_end, thread) : run(step.body_end, step.end, thread))) {
        return false;
      }
    } else if (step.kind > Kind::branch) {
      if (!run_loop(i, thread)) return false;
    } else {
      std::optional<Bits> value = value_of(step, thread);
      if (!value) return false;
      seen_[i].push_back(*value);
      Bits& digest = program_.digests.at(thread);
      if (step.kind == Kind::output) value = digest = digested(digest, *value);
      program_.values[step.kind == Kind::assign ? step.operands[1] : i][thread] = *value;
    }
  }
  return true;
}

bool Builder::run_loop(int position, int thread) {
  const Step& step = program_.steps[position];
  std::array<std::int64_t, 3> range{0, std::int64_t(step.bits), 1};
  for (std::size_t i = 0; i < step.operands.size(); ++i) {
    range.at(i) = std::int64_t(program_.values[step.operands[i]][thread]);
  }
  auto [counter, end, stride] = range;
  const bool is_constant =
      step.operands.empty() || program_.steps[step.operands[2]].kind == Kind::constant;
  if (stride == 0 || (stride < 0 && !is_constant)) return false;
  for (int round = 0; round <= most_rounds; ++round) {
    seen_[position].push_back(program_.values[position][thread] = counter);
    if (stride > 0 ? counter >= end : counter <= end) return true;
    if (!run(position + 1, step.end, thread)) return false;
    if (__builtin_add_overflow(counter, stride, &counter)) return false;
  }
  return false;
}

std::optional<Bits> Builder::value_of(const Step& step, int thread) const {
  const auto operand = [&](std::size_t i) {
    return i < step.operands.size() ? program_.values[step.operands[i]][thread] : 0;
  };
  const int rank = thread % (thread_count / grid_blocks);
  switch (step.kind) {
    case Kind::constant:
    case Kind::argument: return step.bits;
    case Kind::thread_id: return step.bits == 0 ? rank % block_shape[0] : rank / block_shape[0];
    case Kind::block_id: return step.bits == 0 ? thread / (thread_count / grid_blocks) : 0;
    case Kind::block_count: return step.bits == 0 ? grid_blocks : 1;
    case Kind::thread: return thread;
    case Kind::load:
      if (operand(0) >= input_of(step.type).size()) return std::nullopt;
      return input_of(step.type)[operand(0)];
    case Kind::read:
    case Kind::declare:
    case Kind::assign:
    case Kind::output: return operand(0);
    default:
      return compute(step.kind, type(step.operands[0]), step.type, operand(0), operand(1),
                     operand(2));
  }
}

}  // namespace hone::test::programs
