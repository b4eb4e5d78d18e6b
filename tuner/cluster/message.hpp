#pragma once

// What rank 0 and the other ranks say to each other.

#include "runtime/compile/target.hpp"
#include "tuner/cluster/transport.hpp"
#include "tuner/evaluate/evaluator.hpp"

namespace hone::detail {

enum class MessageKind : std::uint8_t {
  /// From a rank: its `offers`, and in `text` why it has none.
  hello,
  /// To a rank: a problem's `slots` and `rules`, for its offer with that `number`.
  begin,
  /// From a rank: it lacks the problem's data from the byte `number` on. `piece` answers.
  want,
  piece,
  /// From a rank: it has the data. It says so twice a second while the problem lasts.
  ready,
  /// To a rank: the plans of `order`.
  references,
  order,
  evaluation,
  /// From a rank: it cannot go on with this problem, for the reason in `text`.
  failed,
  cancel,
  end,

  /// To a rank: join in the tasks of the command's problem with that `number`.
  join,
  /// From a rank: a device is free. It has done the task `number`, unless that is -1.
  free,
  task,

  /// To a rank: its work is over. `text` is for its caller, and `farewell` answers.
  release,
  farewell
};

/// A rank's devices of one model.
struct Offer {
  Target target;
  int devices = 0, capacity = 0;
};

struct Message {
  MessageKind kind{};
  /// Counts problems, so that what comes late is not taken for the next one's.
  std::uint64_t round = 0;
  std::int64_t number = 0;
  std::string text;
  std::vector<std::int64_t> numbers;
  std::vector<Offer> offers;
  std::vector<Slot> slots;
  Rules rules{};
  Order order{};
  Evaluation evaluation{};
  /// Set as it arrives.
  int from = 0;
};

/// How long a rank sleeps between two looks for a message.
inline constexpr double poll_seconds = 0.001;

void send_to(Transport& transport, int to, const Message& message);
void send_to_others(Transport& transport, const Message& message);
/// The next message. If there is none, it sleeps for `seconds` first.
std::optional<Message> receive_next(Transport& transport, double seconds = 0);

/// A number that no earlier call has returned.
std::uint64_t new_round();

/// For rank 0: ends the other ranks' work, and waits a few seconds at most for them to answer.
void release_others(Transport& transport, const std::string& text);

}  // namespace hone::detail
