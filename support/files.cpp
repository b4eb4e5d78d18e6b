#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "hone/detail/error.hpp"
#include "support/output_file.hpp"

namespace hone::detail {
namespace {

constexpr std::int64_t max_cached_bytes = std::int64_t{1} << 30;

UsageError unreadable(const std::string& path) {
  return UsageError{fmt::format("{}: cannot be read: {}", path, system_error_text())};
}

}  // namespace

Descriptor::~Descriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool same_file(const Descriptor& a, const Descriptor& b) {
  struct stat first{}, second{};
  return a && b && fstat(a.get(), &first) == 0 && fstat(b.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string system_error_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_file(const std::string& path, std::int64_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw unreadable(path);
  std::string contents;
  if (status.st_size <= max_bytes) contents.reserve(status.st_size);
  std::array<char, 65536> chunk;
  while (status.st_size <= max_bytes && std::ssize(contents) <= max_bytes) {
    const ssize_t got = read(file.get(), chunk.data(), chunk.size());
    if (got == 0) return contents;
    if (got < 0 && errno != EINTR) throw unreadable(path);
    if (got > 0) contents.append(chunk.data(), got);
  }
  throw UsageError(fmt::format("{}: is larger than the limit of {} MiB", path, max_bytes >> 20));
}

std::string read_part(const Descriptor& file, const std::string& path, std::int64_t offset,
                      std::int64_t size) {
  std::string bytes(size, '\0');
  std::int64_t done = 0;
  while (done < size) {
    const ssize_t got = pread(file.get(), bytes.data() + done, size - done, offset + done);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) throw unreadable(path);
    if (got > 0) done += got;
  }
  bytes.resize(done);
  return bytes;
}

std::string read_existing_file(const std::string& path, std::int64_t max_bytes) {
  if (auto contents = read_file(path, max_bytes)) return std::move(*contents);
  throw UsageError(fmt::format("{}: there is no such file", path));
}

std::optional<std::string> read_to_update(const std::string& path, std::int64_t max_bytes) {
  return is_stream(path) ? std::nullopt : read_file(path, max_bytes);
}

void check_size(const std::string& path, std::int64_t bytes, std::int64_t max_bytes) {
  if (bytes <= max_bytes) return;
  throw UsageError(
      fmt::format("{}: would pass the limit of {} MiB. It is left as it is: start another file",
                  path, max_bytes >> 20));
}

std::string read_file_or_empty(const std::string& path) {
  try {
    return read_file(path, max_cached_bytes).value_or("");
  } catch (const UsageError&) {
    return "";
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // Whoever shares the descriptor may have made it non-blocking.
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void prepare_folder_of(const std::string& path) {
  // Opening a named pipe would wait for its reader, and closing it would send that away.
  if (!is_stream(path)) const OutputFile probe(path);
}

void replace_file(const std::string& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.finish();
}

void write_if_possible(const std::string& path, std::string_view contents) {
  if (path.empty() || std::ssize(contents) > max_cached_bytes) return;
  try {
    OutputFile file(path);
    file.write(contents);
    file.finish({.durable = false});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // What is not cached is made again.
  }
}

}  // namespace hone::detail
