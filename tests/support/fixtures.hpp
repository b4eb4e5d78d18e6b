#pragma once

// What tests of several layers share.

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "hone/runtime.hpp"

namespace hone::test {

/// The device that HONE_TEST_BACKEND names: "opencl" (the default) or "cuda". If that back end has
/// none, the test program reports itself skipped. With HONE_TEST_REQUIRE_GPU=1 it fails instead, as
/// it does if the device is not a GPU.
Device device();
/// A stream on it.
const Stream& stream();
/// Reports the test program as skipped unless there is NVRTC; with HONE_TEST_REQUIRE_GPU=1, as
/// failed.
void require_nvrtc();

/// A new folder, which is removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

/// Sets an environment variable, or with null removes it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> old_;
};

std::string read_text(const std::string& path);
void write_text(const std::string& path, const std::string& text);
std::string replaced(std::string_view whole, const std::string& from, const std::string& to);
/// The files below a folder, with their contents.
std::vector<std::pair<std::string, std::string>> files_below(const std::string& folder);

struct Finished {
  int status;
  std::string out, err;
};

/// Runs a shell command.
Finished shell(const std::string& command);

/// The message of the exception of that type that the call throws, or "nothing was thrown".
template <class Exception, class Call>
std::string message_of(const Call& call) {
  try {
    call();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// Checks that `text` holds `part`, and shows both if not.
void check_holds(const std::string& text, const std::string& part,
                 Location where = Location::current());

}  // namespace hone::test
