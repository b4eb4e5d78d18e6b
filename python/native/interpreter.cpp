#include "python/native/interpreter.hpp"

#include <nanobind/stl/string.h>
#include <unistd.h>

#include <thread>
#include <utility>
#include <vector>

#include "python/native/values.hpp"

namespace hone::python {
namespace {

// The GIL guards these.
std::thread::id exiting_thread;
int unlocked_threads = 0;
/// A forked child has the count, but not the threads.
const pid_t counting_process = getpid();

thread_local std::vector<std::string> kept_warnings;

void leave_if_exiting() {
  if (exiting_thread == std::thread::id() || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

}  // namespace

Unlocked::Unlocked() {
  leave_if_exiting();
  ++unlocked_threads;
  state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  PyEval_RestoreThread(state_);
  --unlocked_threads;
}

void end_work() {
  exiting_thread = std::this_thread::get_id();
  while (unlocked_threads > 0 && getpid() == counting_process) {
    const nb::gil_scoped_release release;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void keep_warning(const std::string& message) { kept_warnings.push_back(message); }

void show_warnings() {
  if (kept_warnings.empty()) return;
  const nb::object warn = nb::module_::import_("hone._errors").attr("warn");
  for (const std::string& message : std::exchange(kept_warnings, {})) warn(to_text(message));
}

bool Interruptible::should_stop() {
  // Each look may have to wait for the GIL.
  constexpr std::chrono::milliseconds between_looks(20);
  if (cause_ || std::chrono::steady_clock::now() < next_look_) return bool(cause_);
  const nb::gil_scoped_acquire lock;
  try {
    leave_if_exiting();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    show_warnings();
  } catch (const nb::python_error&) {
    cause_ = std::current_exception();
  }
  next_look_ = std::chrono::steady_clock::now() + between_looks;
  return bool(cause_);
}

void Interruptible::finish() {
  if (!cause_) return show_warnings();
  kept_warnings.clear();
  std::rethrow_exception(std::exchange(cause_, nullptr));
}

}  // namespace hone::python
