#include "tuner/cluster/message.hpp"

#include <fmt/core.h>

#include <atomic>
#include <set>
#include <thread>

#include "support/clock.hpp"
#include "tuner/protocol/wire.hpp"

BOOST_HANA_ADAPT_STRUCT(hone::DeviceInfo, backend, kind, name, vendor, architecture, compute_units,
                        max_block, subgroup, max_shared_bytes, cache_bytes, memory_bytes,
                        max_allocation_bytes, has_f64, has_64_bit_atomics);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Target, device, toolchain, driver);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Message, kind, round, number, text, numbers, offers, slots,
                        rules, order, evaluation);

namespace hone::detail {

void send_to(Transport& transport, int to, const Message& message) {
  transport.send(to, std::string(protocol_version) + '\n' + to_bytes(message));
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
  if (bytes.substr(0, bytes.find('\n')) != protocol_version) {
    throw Error(fmt::format("ranks {} and {} run different versions of hone", transport.rank,
                            received->first));
  }
  Message message = from_bytes<Message>(bytes.substr(protocol_version.size() + 1));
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
  for (const double end = now() + farewell_seconds;
       std::ssize(gone) < transport.size && now() < end;) {
    const auto message = receive_next(transport, poll_seconds);
    if (message && message->kind == MessageKind::farewell && message->round == round)
      gone.insert(message->from);
  }
  transport.has_lost_a_rank = std::ssize(gone) < transport.size;
}

}  // namespace hone::detail
