#pragma once

// Running hone's programs, each in a process of its own.

#include <sys/types.h>

#include <nlohmann/json.hpp>

#include "tests/support/fixtures.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::test {

using Document = nlohmann::json;

/// A shell command in the background. It is killed at the end of the scope.
class Background {
 public:
  explicit Background(const std::string& command);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  void signal(int number) const;
  /// Its exit status, or 128 and the signal that ended it.
  int wait();

 private:
  pid_t pid_ = 0;
};

/// Runs shell commands in a folder of its own, so that its configs and journals are the only ones.
/// `hone`, the examples and `research_tool` are on the path, and use the device under test.
class Console {
 public:
  [[nodiscard]] Finished run(const std::string& commands) const;
  /// Requires that exit status, and returns what they print on stdout.
  std::string expect(const std::string& commands, int status = 0) const;
  /// The same, with --json added.
  [[nodiscard]] Document json(const std::string& commands, int status = 0) const;
  /// Checks that they exit as bad usage does, and name the cause.
  void refuses(const std::string& commands, const std::string& cause,
               Location where = Location::current()) const;
  /// Starts one program, which may follow variables and a launcher. It takes the shell's place, so
  /// signals reach it.
  [[nodiscard]] Background start(const std::string& command) const;

  [[nodiscard]] std::string read(const std::string& name) const { return read_text(folder / name); }
  void write(const std::string& name, const std::string& text) const {
    write_text(folder / name, text);
  }
  /// The trials of a journal in the folder, of all its tunings.
  [[nodiscard]] std::vector<detail::Trial> trials(const std::string& journal) const;
  /// The living processes that these commands have started.
  [[nodiscard]] std::vector<pid_t> processes() const;

  TempFolder folder;

 private:
  [[nodiscard]] std::string preamble() const;
};

/// Whether the condition comes to hold within two minutes.
bool eventually(const std::function<bool()>& condition);

/// The living processes with each of these texts in their command line, environment or /proc
/// status.
std::vector<pid_t> processes_with(const std::vector<std::string>& texts);

/// How many pairs of these trials had their device at the same moment.
int overlaps(std::vector<detail::Trial> trials);

}  // namespace hone::test
