#pragma once

// Messages over a local socket: a length, the bytes, and perhaps a file descriptor.

#include "support/files.hpp"

namespace hone::detail {

/// Where a worker finds its end of the socket.
inline constexpr int worker_socket = 3;

/// What a worker sends when it starts on a step of a request. The tuner then counts its time anew.
inline constexpr std::string_view run_started, compile_started = "c";

/// False if the other end is gone.
bool send_message(int socket, std::string_view bytes, int attached = -1);

/// Nothing if the other end is gone.
std::optional<std::string> receive_message(int socket, Descriptor* attached = nullptr);

}  // namespace hone::detail
