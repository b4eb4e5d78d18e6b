#pragma once

#include <array>
#include <csignal>

#include "support/files.hpp"

namespace hone::cli {

/// For a command that runs kernels in its own process. While one is alive, a kernel that faults on
/// a CPU device, or a compiler that crashes, ends the process with status 1 and a message. If
/// stdout is for data, what kernels print goes to stderr.
class KernelGuard {
 public:
  KernelGuard(bool prints_data, bool prints_json);
  KernelGuard(const KernelGuard&) = delete;
  KernelGuard& operator=(const KernelGuard&) = delete;
  ~KernelGuard();

 private:
  static constexpr std::array signals{SIGSEGV, SIGABRT, SIGILL};

  detail::Descriptor stdout_;
  std::array<struct sigaction, signals.size()> old_{};
};

}  // namespace hone::cli
