#include "support/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <random>
#include <tuple>

#include "hone/detail/error.hpp"

namespace hone::detail {

namespace fs = std::filesystem;

namespace {

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// The descriptor of this process that the path itself names, as /dev/fd/3 does.
std::optional<int> own_descriptor(const fs::path& path) {
  const std::string name = path.filename();
  int number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  std::error_code ignored;
  const bool is_own = error == std::errc{} && end == name.data() + name.size() &&
                      fs::equivalent(folder_of(path), "/proc/self/fd", ignored);
  return is_own ? std::optional(number) : std::nullopt;
}

/// Returns false with errno set. A rename asks only the folder, so the file is asked here.
bool may_replace(const std::string& path, const struct stat& old) {
  if (S_ISDIR(old.st_mode)) {
    errno = EISDIR;
    return false;
  }
  // In a shared folder, one user replaces what another saved, unless that was made read-only.
  if ((old.st_mode & S_IWUSR) == 0 && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0)
    return false;
  struct stat folder{};
  if (stat(folder_of(path).c_str(), &folder) != 0) return false;
  const uid_t user = geteuid();
  errno = EPERM;
  return (folder.st_mode & S_ISVTX) == 0 || user == 0 || user == old.st_uid ||
         user == folder.st_uid;
}

/// Each step is allowed to fail: not every user may take it, and not every file system has it.
void copy_permissions(const std::string& from, const struct stat& old, int to) {
  std::ignore = fchown(to, -1, old.st_gid);
  constexpr const char* access_list = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), access_list, list.data(), list.size());
  size > 0 ? fsetxattr(to, access_list, list.data(), size, 0) : fremovexattr(to, access_list);
  fchmod(to, old.st_mode & ALLPERMS);
  std::ignore = fchown(to, old.st_uid, -1);
}

}  // namespace

std::string real_path(const std::string& path) {
  constexpr int most_links = 40;
  fs::path place = path;
  for (int links = 0; links < most_links && !own_descriptor(place); ++links) {
    std::error_code is_no_link;
    const fs::path next = fs::read_symlink(place, is_no_link);
    if (is_no_link) break;
    place = place.parent_path() / next;
  }
  return place;
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || own_descriptor(real_path(path));
}

bool is_stdout(const std::string& path) { return own_descriptor(real_path(path)) == STDOUT_FILENO; }

Descriptor open_stream(const std::string& path) {
  if (!is_stream(path)) return Descriptor();
  // Opened anew, a file that the shell has opened would be written from its start.
  const std::optional<int> own = own_descriptor(real_path(path));
  if (own == STDOUT_FILENO) std::fflush(stdout);
  Descriptor stream(own ? fcntl(*own, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  if (!stream) throw UsageError(write_failure(path));
  return stream;
}

bool make_folder_of(const std::string& path) {
  const std::string folder = folder_of(real_path(path));
  if (struct stat status{}; stat(folder.c_str(), &status) == 0) return true;
  return errno == ENOENT && make_folder_of(folder) &&
         (mkdir(real_path(folder).c_str(), 0777) == 0 || errno == EEXIST);
}

std::string write_failure(const std::string& path) {
  return fmt::format("{}: cannot be written: {}", path, system_error_text());
}

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), target_(real_path(path_)), file_(open_stream(path_)) {
  if (file_) return;
  if (fs::path(target_).filename().empty())
    throw UsageError(fmt::format("'{}': cannot be written: it names no file", path_));
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (!(exists ? may_replace(target_, old) : errno == ENOENT && make_folder_of(target_)))
    throw UsageError(write_failure(path_));

  // Machines that share a folder do not share their process ids.
  std::random_device random("/dev/urandom");
  temporary_ = folder_of(target_) / fmt::format(".hone-{:08x}{:08x}.tmp", random(), random());
  file_ = Descriptor(
      open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (!file_) throw UsageError(write_failure(path_));
  if (exists) copy_permissions(target_, old, file_.get());
}

OutputFile::~OutputFile() {
  file_ = Descriptor();
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(file_.get(), bytes)) throw Error(write_failure(path_));
}

void OutputFile::finish(const Ending& ending) {
  if (temporary_.empty()) return;
  if (ending.durable && fsync(file_.get()) != 0) throw Error(write_failure(path_));
  if (const std::string& kept = ending.keep_old_as;
      !kept.empty() && rename(target_.c_str(), kept.c_str()) != 0 && errno != ENOENT) {
    throw Error(write_failure(kept));
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) throw Error(write_failure(path_));
  temporary_.clear();
}

}  // namespace hone::detail
