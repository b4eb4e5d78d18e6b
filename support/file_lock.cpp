#include "support/file_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "hone/detail/error.hpp"
#include "support/output_file.hpp"
#include "support/warn.hpp"

namespace hone::detail {
namespace {

/// For writing, since NFS locks nothing else.
constexpr int lock_flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;

/// Opens the lock's file, or makes it. Empty, with errno set, if it can do neither.
Descriptor open_lock(const std::string& name) {
  // Another user's new file is closed to this one for a moment, until its mode is set.
  constexpr int most_refusals = 200;
  for (int refusals = 0;;) {
    Descriptor made(open(name.c_str(), lock_flags | O_CREAT | O_EXCL, 0666));
    if (made) fchmod(made.get(), 0666);
    if (made || errno != EEXIST) return made;
    Descriptor found(open(name.c_str(), lock_flags));
    if (found) return found;
    if (errno == ENOENT || errno == ESTALE) continue;
    if (errno != EACCES || ++refusals == most_refusals) return found;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

FileLock::FileLock(const std::string& path) {
  if (is_stream(path)) return;
  if (!make_folder_of(path)) throw UsageError(write_failure(path));
  constexpr std::size_t longest_name = 240;
  const std::filesystem::path target = real_path(path);
  name_ =
      target.parent_path() / ("." + target.filename().string().substr(0, longest_name) + ".lock");
  while (true) {
    file_ = open_lock(name_);
    if (!file_) {
      throw UsageError(
          fmt::format("{}: cannot be written: its lock {}: {}", path, name_, system_error_text()));
    }
    if (flock(file_.get(), LOCK_EX) == 0) {
      // The holder before may have removed this file. NFS could answer a stat from its cache.
      if (same_file(file_, Descriptor(open(name_.c_str(), lock_flags)))) return;
    } else if (errno != EINTR && errno != ESTALE) {
      break;
    }
  }
  static std::atomic_flag has_warned;
  if (has_warned.test_and_set()) return;
  warn(fmt::format(
      "{}: cannot be locked: {}. Of two processes that save to it at once, one may lose its work",
      path, system_error_text()));
}

FileLock::~FileLock() {
  if (!file_) return;
  unlink(name_.c_str());
  // Closing is not enough if a child has been forked meanwhile.
  flock(file_.get(), LOCK_UN);
}

}  // namespace hone::detail
