#include "tuner/protocol/protocol.hpp"

#include "tuner/protocol/wire.hpp"

namespace hone::detail {

std::string encode(const Request& request) { return to_bytes(request); }
std::string encode(const Reply& reply) { return to_bytes(reply); }
Request decode_request(std::string_view bytes) { return from_bytes<Request>(bytes); }
Reply decode_reply(std::string_view bytes) { return from_bytes<Reply>(bytes); }

}  // namespace hone::detail
