// How a file is replaced and locked.

#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "support/file_kind.hpp"
#include "support/file_lock.hpp"
#include "support/output_file.hpp"
#include "tests/support/fixtures.hpp"

namespace {
bool has_no_locks = false;
}

/// Takes the place of the C library's, to stand in for a file system without locks.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int flock(int descriptor, int operation) noexcept {
  if (!has_no_locks) return static_cast<int>(syscall(SYS_flock, descriptor, operation));
  errno = ENOSYS;
  return -1;
}

namespace hone::test {
namespace {

namespace fs = std::filesystem;

struct stat status_of(const std::string& path) {
  struct stat status{};
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status;
}

/// Works in a child, as that user if this process may be anyone. Returns the message of its error.
std::string as_user(uid_t user, const std::function<void()>& work) {
  const TempFolder folder;
  const detail::Descriptor error(creat((folder / "error").c_str(), 0666));
  const pid_t child = fork();
  if (child == 0) {
    dup2(error.get(), STDERR_FILENO);
    if (geteuid() == 0 && (setgroups(0, nullptr) != 0 || setgid(user) != 0 || setuid(user) != 0))
      detail::write_all(error.get(), "the user could not be set");
    try {
      work();
    } catch (const Error& thrown) {
      detail::write_all(error.get(), thrown.what());
    }
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  return read_text(folder / "error");
}

TEST_CASE("a replaced file keeps its mode, its owner and its group") {
  const TempFolder folder;
  const std::string path = folder / "file";
  write_text(path, "old");
  if (geteuid() == 0) REQUIRE(chown(path.c_str(), 1234, 5678) == 0);
  for (const mode_t mode : {0600, 0666, 0751}) {
    chmod(path.c_str(), mode);
    const struct stat before = status_of(path);
    detail::replace_file(path, "new");
    const struct stat after = status_of(path);
    CHECK(after.st_mode == before.st_mode);
    CHECK(after.st_uid == before.st_uid);
    CHECK(after.st_gid == before.st_gid);
  }
}

TEST_CASE("links are followed, also to a file and a folder that are not there yet") {
  const TempFolder folder;
  fs::create_symlink("second", folder / "first");
  fs::create_symlink("linked/deep/file", folder / "second");
  fs::create_symlink("real", folder / "linked");
  for (const std::string text : {"made", "replaced"}) {
    const detail::FileLock lock(folder / "first");
    CHECK(fs::is_regular_file(folder / "real/deep/.file.lock"));
    detail::replace_file(folder / "first", text);
    CHECK(read_text(folder / "real/deep/file") == text);
  }
  CHECK((fs::is_symlink(folder / "first") && fs::is_symlink(folder / "second")));
  CHECK(files_below(folder / "real").size() == 1);

  fs::create_symlink("loop", folder / "loop");
  check_holds(message_of<UsageError>([&] { detail::replace_file(folder / "loop", ""); }),
              "symbolic links");
  check_holds(message_of<UsageError>([&] { detail::prepare_folder_of(folder / "real"); }),
              "Is a directory");
}

TEST_CASE("a pipe, a device and an open descriptor are written through") {
  const TempFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0666) == 0);
  detail::prepare_folder_of(folder / "pipe");
  std::string got;
  std::thread reader([&] { got = read_text(folder / "pipe"); });
  detail::replace_file(folder / "pipe", "through");
  reader.join();
  CHECK(got == "through");
  CHECK(fs::is_fifo(folder / "pipe"));

  write_text(folder / "log", "before ");
  const detail::Descriptor log(open((folder / "log").c_str(), O_WRONLY | O_APPEND));
  detail::replace_file("/dev/fd/" + std::to_string(log.get()), "after");
  CHECK(read_text(folder / "log") == "before after");
  check_holds(as_user(1001, [] { detail::replace_file("/dev/full", "x"); }), "No space left");
}

TEST_CASE("a write that is given up leaves the old file alone, under a name of any length") {
  const TempFolder folder;
  const std::string path = folder / std::string(255, 'n');
  write_text(path, "old");
  {
    const detail::FileLock lock(path);
    detail::OutputFile first(path), second(path);
    first.write("one");
    second.write("two");
    CHECK(files_below(folder.path()).size() == 4);
  }
  CHECK(files_below(folder.path()) == std::vector{std::pair(path, std::string("old"))});
}

TEST_CASE("users share a folder and a lock that was left behind, but not a read-only file") {
  const TempFolder folder;
  chmod(folder.path().c_str(), 0777);
  const std::string path = folder / "file";
  const auto save = [&](const std::string& text) {
    const detail::FileLock lock(path);
    detail::replace_file(path, text);
  };
  CHECK(as_user(1001, [&] {
          save("first");
          umask(077);
          const detail::FileLock lock(path);
          raise(SIGKILL);
        }).empty());
  CHECK(files_below(folder.path()).size() == 2);
  CHECK(as_user(1002, [&] { save("second"); }).empty());
  chmod(path.c_str(), 0444);
  check_holds(as_user(1002, [&] { save("third"); }), "cannot be written: Permission denied");
  CHECK(files_below(folder.path()) == std::vector{std::pair(path, std::string("second"))});
}

TEST_CASE("a lock keeps out those who come by another name") {
  const TempFolder folder;
  write_text(folder / "a/count", "");
  fs::create_symlink("a/count", folder / "link");
  {
    std::vector<std::jthread> threads;
    for (const char* name : {"a/count", "link", "a/../link", "a/./count"}) {
      threads.emplace_back([path = folder / name] {
        for (int i = 0; i < 25; ++i) {
          const detail::FileLock lock(path);
          detail::write_if_possible(path, read_text(path) + "x");
        }
      });
    }
  }
  CHECK(read_text(folder / "link").size() == 100);
}

TEST_CASE("where there are no locks, a save warns once and goes on") {
  const TempFolder folder;
  chmod(folder.path().c_str(), 0777);
  const std::string said = as_user(1001, [&] {
    has_no_locks = true;
    for (const char* text : {"first", "second"}) {
      const detail::FileLock lock(folder / "file");
      detail::replace_file(folder / "file", text);
    }
  });
  check_holds(said, "warning: " + folder / "file" + ": cannot be locked");
  CHECK(std::ranges::count(said, '\n') == 1);
  CHECK(files_below(folder.path()) ==
        std::vector{std::pair(folder / "file", std::string("second"))});
}

TEST_CASE("a stored file is known for what it is, however it was saved") {
  const TempFolder folder;
  const auto verdict = [&](const std::string& text) {
    write_text(folder / "file", text);
    return message_of<UsageError>(
        [&] { detail::check_may_replace(folder / "file", detail::FileKind::other); });
  };
  for (const auto& sample : fs::directory_iterator(HONE_SOURCE_DIR "/tests/released/formats"))
    check_holds(verdict(read_text(sample.path())), "does not replace");
  check_holds(verdict("<<<<<<< ours\n{\"entries\": [" + std::string(1 << 20, '1') +
                      "],\r\n\t\"format\" :\n\"HONE-Tuned-Configs\", \"version\": 9"),
              "is a hone-tuned-configs file");
  check_holds(verdict("\xEF\xBB\xBFmy runs\r\nTime_us;error_us;Label;workload;problem\r\n"),
              "is a hone-bench file");
  check_holds(verdict(R"({"ConfigurationSpace": {}})"), "is a T1 file");
  for (const char* text : {"", "notes on the hone-journal format", "tuning,problem,time_us\n"})
    CHECK(verdict(text) == "nothing was thrown");
}

}  // namespace
}  // namespace hone::test
