#include "tuner/cli/kernel_guard.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <optional>

#include "runtime/compile/compiling.hpp"
#include "runtime/devices/late_compile.hpp"

namespace hone::cli {
namespace {

/// Where an error object goes, or -1.
std::atomic<int> json_output = -1;

void report_crash(int signal) {
  const bool is_compiling = detail::Compiling::is_any();
  if (signal != SIGSEGV && !is_compiling) {
    std::signal(signal, SIG_DFL);
    raise(signal);
    return;
  }
  static std::atomic_flag is_reported;
  // Each of the device's threads may fault.
  while (is_reported.test_and_set()) pause();
  const std::string_view cause =
      is_compiling ? "the device's compiler has crashed, so no kernel is at fault. Another config "
                     "may compile: `hone tune` passes over those that do not"
                   : "a segmentation fault, most likely a kernel's illegal access";
  for (const std::string_view part : {std::string_view("hone: "), cause, std::string_view("\n")})
    detail::write_all(STDERR_FILENO, part);
  for (const std::string_view part :
       {std::string_view(R"({"error": ")"), cause, std::string_view("\"}\n")}) {
    if (json_output >= 0) detail::write_all(json_output, part);
  }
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
  detail::late_compile_listener = [](bool is_compiling) {
    thread_local std::optional<detail::Compiling> compiling;
    is_compiling ? void(compiling.emplace()) : compiling.reset();
  };
  struct sigaction action{};
  action.sa_handler = report_crash;
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &action, &old_[i]);
}

KernelGuard::~KernelGuard() {
  detail::late_compile_listener = nullptr;
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &old_[i], nullptr);
  std::fflush(stdout);
  if (stdout_) dup2(stdout_.get(), STDOUT_FILENO);
}

}  // namespace hone::cli
