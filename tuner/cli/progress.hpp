#pragma once

#include <csignal>

#include "hone/tuner/tune.hpp"

namespace hone::cli {

/// Shows progress on stderr: on one line in a terminal, and every few seconds in a log.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void show(const TuneProgress& progress);
  void show(const std::string& line);
  /// Makes way for other output.
  void clear();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  double last_shown_ = 0;
};

/// While one is alive, Ctrl-C, SIGTERM and SIGHUP are noted and do not end the process. A second
/// Ctrl-C or SIGTERM does. A SIGHUP that is ignored, as under nohup, stays so.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  static bool seen();

 private:
  struct sigaction old_interrupt_{}, old_terminate_{}, old_hang_up_{};
};

}  // namespace hone::cli
