#include "tuner/protocol/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace hone::detail {
namespace {

/// A candidate may have scribbled over its worker, so a length is not taken on trust.
constexpr std::uint64_t max_message_bytes = std::uint64_t{16} << 30;

/// The header of a message that is one piece of memory, with room for one descriptor.
struct Envelope {
  Envelope(const char* data, std::size_t size) : piece{const_cast<char*>(data), size} {
    header.msg_iov = &piece;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec piece;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

bool send_all(int socket, std::string_view bytes, int attached) {
  while (!bytes.empty()) {
    Envelope envelope(bytes.data(), bytes.size());
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_len = CMSG_LEN(sizeof attached);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &attached, sizeof attached);
    if (attached < 0) envelope.header.msg_controllen = 0;
    const ssize_t sent = sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
    attached = -1;
  }
  return true;
}

bool receive_all(int socket, char* data, std::size_t size, Descriptor* attached) {
  while (size > 0) {
    Envelope envelope(data, size);
    const ssize_t got = recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
      int descriptor = -1;
      std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
      Descriptor owned(descriptor);
      if (attached != nullptr) *attached = std::move(owned);
    }
    data += got;
    size -= got;
  }
  return true;
}

}  // namespace

bool send_message(int socket, std::string_view bytes, int attached) {
  const std::uint64_t size = bytes.size();
  return send_all(socket, {reinterpret_cast<const char*>(&size), sizeof size}, attached) &&
         send_all(socket, bytes, -1);
}

std::optional<std::string> receive_message(int socket, Descriptor* attached) {
  std::uint64_t size = 0;
  if (!receive_all(socket, reinterpret_cast<char*>(&size), sizeof size, attached) ||
      size > max_message_bytes) {
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  if (!receive_all(socket, bytes.data(), size, nullptr)) return std::nullopt;
  return bytes;
}

}  // namespace hone::detail
