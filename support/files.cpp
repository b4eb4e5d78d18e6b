#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "hone/detail/error.hpp"

namespace hone::detail {

namespace fs = std::filesystem;

namespace {

constexpr std::int64_t max_cached_bytes = std::int64_t{1} << 30;

fs::path folder_of(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

/// Returns false with errno set.
bool write_and_rename(const std::string& path, std::string_view contents, bool durable) {
  std::error_code ignored;
  fs::create_directories(folder_of(path), ignored);
  // Through a link, it is the linked file that is replaced.
  const std::string target =
      fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored).string() : path;
  const std::string temporary = fmt::format("{}.{}.tmp", target, gettid());
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return false;
  if (write_all(file.get(), contents) && (!durable || fsync(file.get()) == 0) &&
      rename(temporary.c_str(), target.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(temporary.c_str());
  errno = cause;
  return false;
}

}  // namespace

Descriptor::~Descriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string system_error_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_file(const std::string& path, std::int64_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  const auto unreadable = [&] {
    return UsageError(fmt::format("{}: cannot be read: {}", path, system_error_text()));
  };
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw unreadable();
  std::string contents;
  std::array<char, 65536> chunk;
  while (status.st_size <= max_bytes && std::ssize(contents) <= max_bytes) {
    const ssize_t got = read(file.get(), chunk.data(), chunk.size());
    if (got == 0) return contents;
    if (got < 0 && errno != EINTR) throw unreadable();
    if (got > 0) contents.append(chunk.data(), got);
  }
  throw UsageError(fmt::format("{}: is larger than the limit of {} MiB", path, max_bytes >> 20));
}

std::string read_existing_file(const std::string& path, std::int64_t max_bytes) {
  if (auto contents = read_file(path, max_bytes)) return std::move(*contents);
  throw UsageError(fmt::format("{}: there is no such file", path));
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
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

void prepare_folder_of(const std::string& path) {
  std::error_code error;
  fs::create_directories(folder_of(path), error);
  std::string probe = folder_of(path) / ".hone-XXXXXX";
  if (const Descriptor file(error ? -1 : mkostemp(probe.data(), O_CLOEXEC)); !file) {
    throw UsageError(fmt::format("{}: cannot be written: {}", path,
                                 error ? error.message() : system_error_text()));
  }
  unlink(probe.c_str());
}

void replace_file(const std::string& path, std::string_view contents) {
  if (!write_and_rename(path, contents, true)) {
    throw Error(fmt::format("{}: cannot be written: {}", path, system_error_text()));
  }
}

void write_if_possible(const std::string& path, std::string_view contents) {
  if (!path.empty()) write_and_rename(path, contents, false);
}

Descriptor lock_folder_of(const std::string& path) {
  prepare_folder_of(path);
  Descriptor folder(open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto lock = [](const Descriptor& file) {
    int status = 0;
    do {
      status = flock(file.get(), LOCK_EX);
    } while (status != 0 && errno == EINTR);
    return status == 0;
  };
  if (lock(folder)) return folder;
  // NFS locks only what is open for writing.
  Descriptor file(open((folder_of(path) / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock(file)) throw Error(fmt::format("{}: cannot be locked: {}", path, system_error_text()));
  return file;
}

}  // namespace hone::detail
