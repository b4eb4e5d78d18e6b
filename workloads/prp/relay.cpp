#include "workloads/prp/relay.hpp"

#include <bit>

namespace hone::mersenne {
namespace {

constexpr std::uint32_t sign_bit = 1U << 31;

/// A carry's standard deviation is at most 0.26 × 2^(p/N) × √N. This asks for 11 of them in 31
/// bits, with logarithms in sixteenths of a bit.
bool carries_fit_32_bits(const Geometry& g) {
  const auto root = 4 * static_cast<int>(std::bit_width(std::uint64_t(g.length * g.length)));
  return ceil_div(16 * g.exponent, g.length) + root <= 472;
}

void post(const Element<std::uint32_t>& box, const Real& carry) {
  atomic_exchange(box, max(cast<std::uint32_t>(cast<std::int32_t>(carry)) ^ sign_bit, 1));
}
void post(const Element<std::uint64_t>& box, const Real& carry) {
  atomic_exchange(box, max(bit_cast<std::uint64_t>(carry + rounder), 1));
}

Real opened(const Value<std::uint32_t>& letter) {
  return cast<double>(cast<std::int32_t>(letter ^ sign_bit));
}
Real opened(const Value<std::uint64_t>& letter) { return bit_cast<double>(letter) - rounder; }

template <class T>
Values<double> collect(const InOut<T>& mail, const Index& box, int step, int count) {
  auto letters = variables<T>("letter", count, 0);
  const auto any_missing = [&] {
    Value<T> least = letters[0];
    for (const Var<T>& letter : letters) least = min(least, letter);
    return least == 0;
  };
  loop_while(any_missing, [&] {
    Values<T> taken;
    taken.reserve(count);
    for (int j = 0; j < count; ++j) taken.push_back(atomic_exchange(mail[box + j * step], 0));
    for (int j = 0; j < count; ++j) letters[j] |= taken[j];
  });
  Values<double> carries;
  carries.reserve(count);
  for (const Value<T>& letter : snapshot(letters)) carries.push_back(opened(letter));
  return carries;
}

}  // namespace

Relay::Relay(Plan& plan, const Geometry& geometry, int height)
    : tiles_(geometry.tiles),
      boxes_(std::int64_t{tiles_} * height),
      state_(plan.counters<std::int32_t>("relay", 2)),
      mail_(carries_fit_32_bits(geometry)
                ? decltype(mail_)(plan.counters<std::uint32_t>("mail", boxes_))
                : plan.counters<std::uint64_t>("mail", boxes_)) {}

Index Relay::draw_ticket() const {
  const Shared<std::int32_t> drawn("drawn", 1);
  when(thread_id() == 0, [&] {
    const Value<std::int32_t> ticket = atomic_add(state_[0], 1);
    drawn[0] = ticket;
    when(ticket == tiles_, [&] { atomic_exchange(state_[0], 0); });
  });
  barrier();
  // The bounds change nothing, but they let the indices be 32 bits wide.
  return let("ticket", min(max(Index(drawn[0]), 0), tiles_));
}

void Relay::send(const Index& box, const Real& carry) const {
  std::visit([&](const auto& mail) { post(mail[box], carry); }, mail_);
}

Values<double> Relay::receive(const Index& box, int step, int count) const {
  return std::visit([&](const auto& mail) { return collect(mail, box, step, count); }, mail_);
}

void Relay::guard_first_tile(const Index& ticket) const {
  when(all(thread_id() == 0, ticket == 0), [&] {
    fence();
    atomic_exchange(state_[1], 1);
  });
  when(all(thread_id() == 0, ticket == tiles_), [&] {
    loop_while([&] { return atomic_exchange(state_[1], 0) == 0; }, [] {});
    fence();
  });
}

void Relay::reset(Plan& plan) const {
  plan.launch("reset_relay", Threads{boxes_ + 1}, Block{std::min(256, plan.device().max_block)},
              [&] {
                when(global_id() < 2, [&] { state_[global_id()] = 0; });
                when(global_id() < argument("boxes", boxes_),
                     [&] { std::visit([](const auto& mail) { mail[global_id()] = 0; }, mail_); });
              });
}

}  // namespace hone::mersenne
