#include "tuner/cluster/post.hpp"

#include <fmt/core.h>

#include <atomic>
#include <set>
#include <thread>

#include "tuner/workers/bytes.hpp"
#include "tuner/workers/clock.hpp"

BOOST_HANA_ADAPT_STRUCT(hone::DeviceInfo, backend, kind, name, vendor, architecture, compute_units,
                        max_block, subgroup, max_shared_bytes, cache_bytes, memory_bytes,
                        max_allocation_bytes, has_f64, has_64_bit_atomics);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Target, device, toolchain, driver);
BOOST_HANA_ADAPT_STRUCT(hone::detail::Post, kind, round, number, text, numbers, offers, slots,
                        rules, order, evaluation);

namespace hone::detail {

void send_post(Transport& transport, int to, const Post& post) {
  transport.send(to, std::string(protocol_version) + '\n' + to_bytes(post));
}

void send_to_others(Transport& transport, const Post& post) {
  for (int rank = 1; rank < transport.size; ++rank) send_post(transport, rank, post);
}

std::optional<Post> receive_post(Transport& transport, double seconds) {
  const auto message = transport.receive();
  if (!message) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    return std::nullopt;
  }
  const std::string_view bytes = message->second;
  if (bytes.substr(0, bytes.find('\n')) != protocol_version) {
    throw Error(fmt::format("ranks {} and {} run different versions of hone", transport.rank,
                            message->first));
  }
  Post post = from_bytes<Post>(bytes.substr(protocol_version.size() + 1));
  post.from = message->first;
  return post;
}

std::uint64_t new_round() {
  static std::atomic<std::uint64_t> rounds = 0;
  return ++rounds;
}

void release_others(Transport& transport, const std::string& text) {
  constexpr double farewell_seconds = 5;
  const std::uint64_t round = new_round();
  send_to_others(transport, {.kind = PostKind::release, .round = round, .text = text});
  std::set<int> gone{0};
  for (const double end = now() + farewell_seconds;
       std::ssize(gone) < transport.size && now() < end;) {
    const auto post = receive_post(transport, post_seconds);
    if (post && post->kind == PostKind::farewell && post->round == round) gone.insert(post->from);
  }
  transport.has_lost_a_rank = std::ssize(gone) < transport.size;
}

}  // namespace hone::detail
