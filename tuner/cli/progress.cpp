#include "tuner/cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "support/clock.hpp"
#include "support/warn.hpp"
#include "tuner/cli/output.hpp"

namespace hone::cli {
namespace {

constexpr double terminal_seconds = 0.1;
constexpr double log_seconds = 5;

volatile std::sig_atomic_t interrupted = 0;

std::string span_text(double seconds) {
  const auto whole = std::lround(seconds);
  if (whole < 100) return fmt::format("{} s", whole);
  return whole < 6000 ? fmt::format("{} min", (whole + 30) / 60)
                      : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::show(const TuneProgress& progress) {
  std::string line = fmt::format("  tried {}", progress.tried);
  if (progress.total) line += fmt::format(" of {}", *progress.total);
  if (progress.failed > 0) line += fmt::format(" ({} failed)", progress.failed);
  if (progress.best_time_us) line += ", best so far " + time_text(*progress.best_time_us);
  line += progress.seconds_left ? ", about " + span_text(*progress.seconds_left) + " left"
                                : ", until it stops improving";
  show(line);
}

void ProgressLine::show(const std::string& line) {
  if (detail::now() - last_shown_ < (is_terminal_ ? terminal_seconds : log_seconds)) return;
  last_shown_ = detail::now();
  clear();
  detail::say(fmt::format("{}{}", line, is_terminal_ ? "" : "\n"));
  is_shown_ = is_terminal_;
}

void ProgressLine::clear() {
  if (std::exchange(is_shown_, false)) detail::say("\r\033[K");
}

Interrupts::Interrupts() {
  interrupted = 0;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, &old_interrupt_);
  sigaction(SIGTERM, &action, &old_terminate_);
  // A terminal that closes may send two: one from the shell, and one from the kernel.
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, nullptr, &old_hang_up_);
  if (old_hang_up_.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

Interrupts::~Interrupts() {
  sigaction(SIGINT, &old_interrupt_, nullptr);
  sigaction(SIGTERM, &old_terminate_, nullptr);
  sigaction(SIGHUP, &old_hang_up_, nullptr);
}

bool Interrupts::seen() { return interrupted != 0; }

}  // namespace hone::cli
