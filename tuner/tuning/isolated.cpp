#include "tuner/tuning/isolated.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <thread>
#include <utility>

#include "hone/dsl/error.hpp"
#include "support/files.hpp"

namespace hone::detail {
namespace {

constexpr char success_mark = '+', failure_mark = '-';

constexpr int most_idle_seconds = 3;

double processor_seconds(pid_t process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return double(used.tv_sec) + 1e-9 * double(used.tv_nsec);
}

[[noreturn]] void work_and_exit(const std::function<std::string()>& work, int answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A crash here is expected now and then. It leaves no core, and is not the program's to report.
  prctl(PR_SET_DUMPABLE, 0);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(number, SIG_DFL);
  // The program's own handlers are not the child's to run.
  std::atexit([] { _exit(1); });
  std::string text;
  // OpenMP ties its pool to the thread that began it, and that pool's threads are not in the child.
  std::thread([&] {
    try {
      text = success_mark + work();
    } catch (const std::exception& error) {
      text = fmt::format("{}it threw: {}", failure_mark, error.what());
    } catch (...) {
      text = fmt::format("{}it threw", failure_mark);
    }
  }).join();
  write_all(answer, text.substr(0, PIPE_BUF));
  _exit(0);
}

}  // namespace

std::string isolated(const std::function<std::string()>& work, double seconds,
                     const std::function<void()>& meanwhile) {
  std::array<int, 2> ends{-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  if (child < 0) throw Error("no process could be started for it: " + system_error_text());
  if (child == 0) work_and_exit(work, to_parent.get());
  to_parent = Descriptor();
  const std::shared_ptr<void> at_end(nullptr, [child](void*) {
    kill(child, SIGKILL);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  });

  // Looks are counted, so that time in which the process is suspended is not.
  constexpr int looks_per_second = 20;
  pollfd answer{from_child.get(), POLLIN, 0};
  int idle_looks = 0;
  for (double looks = 0, used = 0; poll(&answer, 1, 1000 / looks_per_second) <= 0; ++looks) {
    const double before = std::exchange(used, processor_seconds(child));
    idle_looks = used > before ? 0 : idle_looks + 1;
    if (idle_looks > most_idle_seconds * looks_per_second)
      throw Error("it waits for something that a forked child lacks, such as a pool of threads");
    if (looks > seconds * looks_per_second)
      throw Error(fmt::format("it did not end within {:.0f} s", seconds));
    meanwhile();
  }
  std::string text(PIPE_BUF, '\0');
  text.resize(std::max<ssize_t>(read(from_child.get(), text.data(), text.size()), 0));
  if (text.empty()) throw Error("it crashed");
  if (text[0] == failure_mark) throw Error(text.substr(1));
  return text.substr(1);
}

}  // namespace hone::detail
