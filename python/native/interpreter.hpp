#pragma once

// Running hone's code without the GIL, so that Ctrl-C and the interpreter's exit still work.

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <string>

#include "hone/dsl/error.hpp"

namespace hone::python {

namespace nb = nanobind;

/// Lets go of the GIL while it lives. The interpreter does not exit meanwhile, since it would end
/// this thread in the middle of hone's code. Once it is exiting, this raises SystemExit.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_ = nullptr;
};

/// For atexit: stops what other threads are doing in hone, and waits for them.
void end_work();

/// Keeps a warning of this thread's until `show_warnings`. It needs no GIL, and cannot throw.
void keep_warning(const std::string& message);
/// A filter may turn one into an exception.
void show_warnings();

/// Long work that ends early when it is asked to.
class Interruptible {
 public:
  /// Whether a signal's handler has raised, or the interpreter is exiting. It needs no GIL.
  bool should_stop();

  /// Runs `work` without the GIL. What has stopped it is raised afterwards.
  template <class Work>
  auto run(const Work& work) {
    try {
      auto result = [&] {
        const Unlocked unlocked;
        return work();
      }();
      finish();
      return result;
    } catch (const Error&) {
      finish();
      throw;
    }
  }

 private:
  void finish();

  std::exception_ptr cause_;
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace hone::python
