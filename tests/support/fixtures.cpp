#include "tests/support/fixtures.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <filesystem>

#include "runtime/compile/nvrtc.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

Device best_device() {
  const std::string backend = detail::environment("HONE_TEST_BACKEND");
  try {
    return Device(backend.empty() ? "opencl" : backend);
  } catch (const UsageError& error) {
    skip_unless_gpu_is_required(error.what());
  }
}

/// These suites are about PoCL and Oclgrind themselves.
bool suite_is_for_a_cpu() {
  const std::string_view suite = doctest::getContextOptions()->currentTest->m_test_suite;
  return suite == "cpu" || suite.starts_with("oclgrind");
}

}  // namespace

Device device() {
  static const Device chosen = best_device();
  if (chosen.info().kind != DeviceKind::gpu && gpu_is_required() && !suite_is_for_a_cpu()) {
    skip_unless_gpu_is_required(chosen.id() + " is " + chosen.info().name + ", which is not a GPU");
  }
  return chosen;
}

const Stream& stream() {
  static const Stream shared(device());
  return shared;
}

void require_nvrtc() {
  if (detail::nvrtc_version(90).empty()) skip_unless_gpu_is_required("there is no NVRTC");
}

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "hone-test-XXXXXX") {
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ScopedVariable::ScopedVariable(const char* name, const char* value) : name_(name) {
  if (const char* old = std::getenv(name)) old_ = old;
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);
}

ScopedVariable::~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

std::string read_text(const std::string& path) { return detail::read_file_or_empty(path); }

void write_text(const std::string& path, const std::string& text) {
  detail::replace_file(path, text);
}

std::string replaced(std::string_view whole, const std::string& from, const std::string& to) {
  std::string text(whole);
  REQUIRE(text.find(from) != std::string::npos);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::pair<std::string, std::string>> files_below(const std::string& folder) {
  std::vector<std::pair<std::string, std::string>> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, ignored)) {
    if (entry.is_regular_file()) files.emplace_back(entry.path(), read_text(entry.path()));
  }
  std::ranges::sort(files);
  return files;
}

Finished shell(const std::string& command) {
  const TempFolder folder;
  const int status =
      std::system(("{ " + command + "\n} >" + folder / "out" + " 2>" + folder / "err").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(folder / "out"),
          read_text(folder / "err")};
}

void check_holds(const std::string& text, const std::string& part, Location where) {
  INFO(std::string(where.file), ":", where.line, ": looking for \"", part, "\" in \"", text, "\"");
  CHECK(text.find(part) != std::string::npos);
}

}  // namespace hone::test
