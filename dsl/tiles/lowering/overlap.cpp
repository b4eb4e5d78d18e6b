#include "dsl/tiles/lowering/overlap.hpp"

#include "dsl/ir/fragments.hpp"
#include "hone/hardware/synchronization.hpp"

namespace hone::tiling {
namespace {

/// The barriers below it are those of exchanges and of each warpgroup.
constexpr int first_turn_barrier = 6;
constexpr int threads_at_a_turn = 2 * detail::warpgroup_threads;

}  // namespace

KeptWords::KeptWords(const Arrangement& arrangement, const OperandBuffer& a) {
  for (int i = 0; i < arrangement.home(arrangement.analysis.spans(a.factor.node)).slots(); i += 2)
    variables_.push_back(detail::declare_variable("kept", constant(Type::u32, 0)));
}

void KeptWords::keep(const HeldWords& words) {
  places_.clear();
  for (const auto& [place, own] : words) {
    for (const auto& word : own) {
      detail::assign_variable(variables_[places_.size()], word.operand());
      places_.push_back(place);
    }
  }
}

HeldWords KeptWords::read() const {
  HeldWords words;
  for (std::size_t i = 0; i < places_.size(); ++i)
    words[places_[i]].emplace_back(detail::read_variable(variables_[i]));
  return words;
}

Turns::Turns(const Schedule& schedule, Operand group)
    : groups_(schedule.turns ? schedule.threads / detail::warpgroup_threads : 0), group_(group) {}

void Turns::begin() const {
  if (groups_ > 0) branch_on(Index(group_) == groups_ - 1, [&] { pass(); });
}

void Turns::finish() const {
  if (groups_ > 0) branch_on(Index(group_) == 0, [&] { take(); });
}

void Turns::take() const {
  if (groups_ > 0) hardware::named_barrier(Index(group_) + first_turn_barrier, threads_at_a_turn);
}

void Turns::pass() const {
  if (groups_ == 0) return;
  const Index own(group_);
  hardware::named_arrive(select(own == groups_ - 1, 0, own + 1) + first_turn_barrier,
                         threads_at_a_turn);
}

}  // namespace hone::tiling
