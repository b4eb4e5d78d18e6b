#pragma once

// Running hone's programs, each in a process of its own.

#include <sys/types.h>

#include <nlohmann/json.hpp>

#include "tests/support/fixtures.hpp"
#include "tuner/journal/journal.hpp"

namespace hone::test {

using Document = nlohmann::json;

/// Runs programs in a folder of its own, so that its configs and journals are the only ones.
class Console {
 public:
  [[nodiscard]] Finished run(const std::string& words,
                             const std::string& program = "bin/hone") const;
  /// Adds --json, and requires success.
  [[nodiscard]] Document json(const std::string& words,
                              const std::string& program = "bin/hone") const;
  /// The shell command that `run` runs.
  [[nodiscard]] std::string command(const std::string& words,
                                    const std::string& program = "bin/hone") const;

  /// The trials of a journal in the folder, of all its tunings.
  [[nodiscard]] std::vector<detail::Trial> trials(const std::string& journal) const;
  /// The living processes that these commands have started, with this text in their command line or
  /// their environment.
  [[nodiscard]] std::vector<pid_t> processes(const std::string& text = "") const;

  TempFolder folder;
  /// Variables, and a launcher.
  std::string prefix;
};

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

/// Whether the condition comes to hold within two minutes.
bool eventually(const std::function<bool()>& condition);

/// The living processes with each of these texts in their command line, environment or /proc
/// status.
std::vector<pid_t> processes_with(const std::vector<std::string>& texts);

/// How many pairs of these trials had their device at the same moment.
int overlaps(std::vector<detail::Trial> trials);

}  // namespace hone::test
