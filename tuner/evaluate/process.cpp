#include "tuner/evaluate/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstring>

#include "runtime/store/paths.hpp"
#include "tuner/protocol/channel.hpp"

namespace hone::detail {
namespace {

constexpr double start_seconds = 120;

}  // namespace

WorkerProcess::WorkerProcess(const std::vector<std::string>& arguments)
    : program_(worker_program()),
      deadline_(clock_.now() + start_seconds),
      run_seconds_(start_seconds) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(fmt::format("cannot make a socket for a worker: {}", system_error_text()));
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);

  std::vector<std::string> words{program_, protocol_version()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  // Its output goes to stderr, since stdout may hold JSON. It gets a process group of its own, so
  // that Ctrl-C reaches the tuner alone and is not taken for a candidate's crash.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, other_end.get(), worker_socket);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  errno = posix_spawn(&pid_, program_.c_str(), &actions, &attributes, argv.data(), environ);
  const std::string cause = errno != 0 ? system_error_text() : "";
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (!cause.empty()) throw Error(fmt::format("cannot start {}: {}", program_, cause));
}

bool tells_of_a_kill(std::string_view text) { return text.ends_with(strsignal(SIGKILL)); }

void WorkerProcess::send(const Request& request, double timeout_seconds, int attached) {
  // If it is gone, collect() finds that out.
  send_message(socket_.get(), encode(request), attached);
  busy_ = true;
  run_seconds_ = timeout_seconds;
  compile_seconds_ = request.rules.compile_timeout_seconds;
  deadline_ = HUGE_VAL;
}

bool WorkerProcess::is_suspended() const {
  siginfo_t state{};
  return alive() && waitid(P_PID, pid_, &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         state.si_pid == pid_;
}

std::string WorkerProcess::stop() {
  if (!alive() || getpid() != parent_) return "";
  kill(-pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  busy_ = false;
  return WIFSIGNALED(status)
             ? fmt::format("the worker was ended by a signal: {}", strsignal(WTERMSIG(status)))
             : fmt::format("the worker exited with status {}", WEXITSTATUS(status));
}

Reply WorkerProcess::last_words() {
  // It closed the socket as it ended, so its status is settled, and stop() does not change it.
  const std::string ending = stop();
  was_killed_ = tells_of_a_kill(ending);
  return reply_of(Status::crash, is_compiling_ && !was_killed_
                                     ? "the device's compiler has crashed: " + ending
                                     : ending);
}

std::optional<Reply> WorkerProcess::next_reply() {
  pollfd request{socket_.get(), POLLIN, 0};
  if (poll(&request, 1, 0) <= 0) {
    if (is_suspended()) clock_.hold();
    if (clock_.now() < deadline_) return std::nullopt;
    stop();
    return reply_of(Status::timeout,
                    fmt::format("{}not finished after {:g} s",
                                is_compiling_ ? compile_timeout_mark : "", step_seconds()));
  }
  const auto bytes = receive_message(socket_.get());
  if (!bytes) return last_words();
  if (*bytes == run_started || *bytes == compile_started) {
    is_compiling_ = *bytes == compile_started;
    deadline_ = clock_.now() + step_seconds();
    return std::nullopt;
  }
  busy_ = false;
  try {
    return decode_reply(*bytes);
  } catch (const InternalError& error) {
    stop();
    return reply_of(Status::crash, error.what());
  }
}

std::optional<Reply> WorkerProcess::collect() {
  std::optional<Reply> reply = busy_ ? next_reply() : std::nullopt;
  if (!reply) return reply;
  // After a fault, only a new process has a working context.
  if (reply->status == Status::crash) stop();
  if (std::exchange(greeted_, true)) return reply;
  if (reply->status == Status::ok && reply->text == protocol_version()) return std::nullopt;
  stop();
  throw Error(
      reply->status == Status::ok
          ? fmt::format("{} is of another version of hone: it speaks '{}', and this is '{}'",
                        program_, reply->text, protocol_version())
          : fmt::format("{} did not start: {}", program_, reply->text));
}

void WorkerProcess::wait_for_any(const std::vector<const WorkerProcess*>& workers, double seconds) {
  std::vector<pollfd> requests;
  for (const WorkerProcess* worker : workers) {
    if (worker->busy_) requests.push_back({worker->socket_.get(), POLLIN, 0});
  }
  poll(requests.data(), requests.size(), static_cast<int>(std::ceil(1000 * seconds)));
}

}  // namespace hone::detail
