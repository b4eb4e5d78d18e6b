#include "tuner/cluster/message.hpp"

#include <fmt/format.h>

#include <atomic>
#include <set>
#include <thread>

#include "dsl/describe/wire.hpp"
#include "support/awake_clock.hpp"
#include "support/hash.hpp"

namespace hone::detail {
namespace {

/// What each message starts with.
const std::string& version_line() {
  static const std::string line = protocol_version() + hash(wire_layout<Message>()) + '\n';
  return line;
}

}  // namespace

void send_to(Transport& transport, int to, const Message& message) {
  transport.send(to, version_line() + to_bytes(message));
}

void send_to_others(Transport& transport, const Message& message) {
  for (int rank = 1; rank < transport.size; ++rank) send_to(transport, rank, message);
}

std::optional<Message> receive_next(Transport& transport, double seconds) {
  const auto received = transport.receive();
  if (!received) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    return std::nullopt;
  }
  const std::string_view bytes = received->second;
  if (!bytes.starts_with(version_line())) {
    throw Error(fmt::format("ranks {} and {} run different versions of hone", transport.rank,
                            received->first));
  }
  Message message = from_bytes<Message>(bytes.substr(version_line().size()));
  message.from = received->first;
  return message;
}

std::uint64_t new_round() {
  static std::atomic<std::uint64_t> rounds = 0;
  return ++rounds;
}

void release_others(Transport& transport, const std::string& text) {
  constexpr double farewell_seconds = 5;
  const std::uint64_t round = new_round();
  send_to_others(transport, {.kind = MessageKind::release, .round = round, .text = text});
  std::set<int> gone{0};
  const AwakeClock clock;
  for (const double end = clock.now() + farewell_seconds;
       std::ssize(gone) < transport.size && clock.now() < end;) {
    const auto message = receive_next(transport, poll_seconds);
    if (message && message->kind == MessageKind::farewell && message->round == round)
      gone.insert(message->from);
  }
  transport.has_lost_a_rank = std::ssize(gone) < transport.size;
}

}  // namespace hone::detail
