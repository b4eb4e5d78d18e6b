#pragma once

// How the tiles of one launch learn what all the earlier ones add up to. Each posts its own total,
// then reads back through the others' until it meets one that has posted a running total, and then
// posts its own running total.

#include "hone/extras/atomics.hpp"
#include "hone/extras/math.hpp"
#include "hone/patterns/function.hpp"

namespace hone::detail {

template <class T>
using Combine = std::function<Value<T>(Value<T>, Value<T>)>;

/// An associative function, and the value that it leaves others unchanged with.
template <class T>
struct Monoid {
  T identity;
  Combine<T> combine;
};

template <class T>
class LookBack {
 public:
  /// `lanes` threads look back together, each at `window` tiles in a round.
  LookBack(Plan& plan, Size tiles, Monoid<T> monoid, int lanes, int window)
      : tiles_(tiles),
        monoid_(std::move(monoid)),
        lanes_(lanes),
        window_(window),
        takes_one_round_(tiles <= lanes * window),
        board_(plan.counters<std::uint64_t>("board", tiles * words)),
        counts_(plan.counters<int>("counts", 2)) {}

  /// The block's tile. Blocks need not start in the order of their numbers, and one must never wait
  /// for another that has not started.
  [[nodiscard]] Index draw_tile() const {
    const Shared<int> drawn("drawn", 1);
    when(thread_id() == 0, [&] {
      // That brings the board to the cache, beside the ticket.
      static_cast<void>(extras::atomic_load(board_[block_id() * words]));
      const Value<int> ticket = atomic_add(counts_[0], 1);
      drawn[0] = ticket;
      when(Index(ticket) == tiles() - 1, [&] { atomic_exchange(counts_[0], 0); });
    });
    barrier();
    return let("tile", extras::assume(Index(drawn[0]), 0, tiles() - 1));
  }

  /// All that comes before the tile, in every thread.
  [[nodiscard]] Value<T> exchange(const Index& tile, const Value<T>& total) const {
    const Shared<T> found("before", 1);
    when(thread_id() < lanes_, [&] {
      when(all(thread_id() == 0, tile < tiles() - 1), [&] { post(tile, own_total, total); });
      const Value<T> before = read_back(tile);
      when(thread_id() == 0, [&] {
        if (!takes_one_round_) post(tile, running_total, monoid_.combine(before, total));
        found[0] = before;
      });
    });
    barrier();
    return found[0];
  }

  /// The last block to get here wipes the board for the next launch.
  void finish() const {
    when(thread_id() < lanes_, [&] {
      Var<int> others("others", 0);
      when(thread_id() == 0, [&] {
        if (!takes_one_round_) fence();
        others = atomic_add(counts_[1], 1);
      });
      when(Index(shuffle(others, 0, lanes_)) == tiles() - 1, [&] {
        if (!takes_one_round_) fence();
        when(thread_id() == 0, [&] { atomic_exchange(counts_[1], 0); });
        for (const Index word : range(thread_id(), tiles() * words, lanes_))
          atomic_exchange(board_[word], 0);
      });
    });
  }

 private:
  /// Each word holds a state and 32 bits of the value, so no fence has to order the two.
  static constexpr int words = sizeof(T) / 4;
  static constexpr std::uint32_t missing = 0, own_total = 1, running_total = 2;
  using Bits = std::conditional_t<words == 1, std::uint32_t, std::uint64_t>;

  /// Of one tile, or of several that follow each other.
  struct Note {
    Value<std::uint32_t> state;
    Value<T> value;
  };

  [[nodiscard]] Index tiles() const { return argument("tiles", tiles_); }

  void post(const Index& tile, std::uint32_t state, const Value<T>& value) const {
    const auto bits = cast<std::uint64_t>(bit_cast<Bits>(value));
    for (int i = 0; i < words; ++i)
      atomic_exchange(board_[tile * words + i],
                      (bits >> 32 * i & 0xFFFFFFFFU) | std::uint64_t{state} << 32U);
  }

  /// Ahead of the first tile stands the identity.
  [[nodiscard]] Note read(const Index& tile) const {
    const Index first = max(tile, 0) * words;
    const Value<std::uint64_t> low = extras::atomic_load(board_[first]),
                               high = words == 1 ? low : extras::atomic_load(board_[first + 1]);
    const auto state = cast<std::uint32_t>(low >> 32);
    const Value<T> value =
        bit_cast<T>(cast<Bits>(words == 1 ? low : (low & 0xFFFFFFFFU) | high << 32));
    return {select(tile < 0, running_total,
                   select(state == cast<std::uint32_t>(high >> 32), state, missing)),
            select(tile < 0, monoid_.identity, value)};
  }

  [[nodiscard]] Note joined(const Note& earlier, const Note& later) const {
    const Value<bool> goes_on = later.state == own_total;
    return {select(goes_on, earlier.state, later.state),
            select(goes_on, monoid_.combine(earlier.value, later.value), later.value)};
  }

  /// The tiles just ahead of `end`, joined. Every lane gets it.
  [[nodiscard]] Note read_round(const Index& end) const {
    std::vector<Note> notes;
    notes.reserve(window_);
    for (int i = 0; i < window_; ++i) notes.push_back(read(end - 1 - thread_id() * window_ - i));
    Note all = notes[0];
    for (int i = 1; i < window_; ++i) all = joined(notes[i], all);
    for (int distance = 1; distance < lanes_; distance *= 2)
      all = joined(
          {shuffle_down(all.state, distance, lanes_), shuffle_down(all.value, distance, lanes_)},
          all);
    return {shuffle(all.state, 0, lanes_), shuffle(all.value, 0, lanes_)};
  }

  [[nodiscard]] Value<T> read_back(const Index& tile) const {
    Var<T> before("before", monoid_.identity);
    Var<int> end("end", cast<int>(tile));
    loop_while([&] { return end > 0; },
               [&] {
                 const Note round = read_round(extras::assume(Index(end), 1, tile));
                 when(round.state != missing, [&] {
                   before = monoid_.combine(round.value, before);
                   end = select(round.state == running_total, 0, end - lanes_ * window_);
                 });
               });
    return before;
  }

  Size tiles_;
  Monoid<T> monoid_;
  int lanes_, window_;
  /// If so, no running total is posted, and the last tile reads all that is. So the wiping needs no
  /// fence to come after the posts.
  bool takes_one_round_;
  InOut<std::uint64_t> board_;
  /// Of the blocks that have drawn a tile, and of those that are done with the board.
  InOut<int> counts_;
};

}  // namespace hone::detail
