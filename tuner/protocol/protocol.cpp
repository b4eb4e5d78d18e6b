#include "tuner/protocol/protocol.hpp"

#include "dsl/describe/wire.hpp"
#include "support/hash.hpp"

namespace hone::detail {

const std::string& protocol_version() {
  static const std::string version =
      "hone-worker " HONE_VERSION " " +
      hash(wire_layout<Request>() + wire_layout<Reply>()).substr(0, 8);
  return version;
}

std::string encode(const Request& request) { return to_bytes(request); }
std::string encode(const Reply& reply) { return to_bytes(reply); }
Request decode_request(std::string_view bytes) { return from_bytes<Request>(bytes); }
Reply decode_reply(std::string_view bytes) { return from_bytes<Reply>(bytes); }

}  // namespace hone::detail
