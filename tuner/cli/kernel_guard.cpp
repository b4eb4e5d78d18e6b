#include "tuner/cli/kernel_guard.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace hone::cli {
namespace {

/// Where an error object goes, or -1.
std::atomic<int> json_output = -1;

void report_fault(int) {
  static std::atomic_flag is_reported;
  // Each of the device's threads may fault.
  while (is_reported.test_and_set()) pause();
  detail::write_all(STDERR_FILENO,
                    "hone: a segmentation fault, most likely a kernel's illegal access\n");
  if (json_output >= 0)
    detail::write_all(
        json_output,
        "{\"error\": \"a segmentation fault, most likely a kernel's illegal access\"}\n");
  _exit(1);
}

}  // namespace

KernelGuard::KernelGuard(bool prints_data, bool prints_json) {
  if (prints_data) {
    std::fflush(stdout);
    stdout_ = detail::Descriptor(dup(STDOUT_FILENO));
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  json_output = prints_json ? stdout_.get() : -1;
  struct sigaction action{};
  action.sa_handler = report_fault;
  sigaction(SIGSEGV, &action, &old_);
}

KernelGuard::~KernelGuard() {
  sigaction(SIGSEGV, &old_, nullptr);
  std::fflush(stdout);
  if (stdout_) dup2(stdout_.get(), STDOUT_FILENO);
}

}  // namespace hone::cli
