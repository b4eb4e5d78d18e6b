#include "support/warn.hpp"

#include <cerrno>
#include <csignal>

namespace hone::detail {

void say(const std::string& text) {
  // SIGPIPE goes to the thread that wrote, so it is held back and taken there, and the program's
  // own way with it stays as it is.
  sigset_t broken_pipe, before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  if (const timespec at_once{}; std::fputs(text.c_str(), stderr) == EOF && errno == EPIPE)
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace hone::detail
