#pragma once

#include "runtime/store/json.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {

using detail::Json;

/// A folder in which to run commands. There, `hone` and `tool` are the two programs.
class Desk {
 public:
  [[nodiscard]] Finished run(const std::string& commands) const {
    return shell("cd " + folder.path() +
                 " && export HONE_DEVICE=opencl HONE_CACHE_DIR=$PWD/cache\n" +
                 "hone() { " HONE_BINARY_DIR
                 "/bin/hone \"$@\"; }\n"
                 "tool() { " HONE_BINARY_DIR "/tests/research_tool \"$@\"; }\n" +
                 commands);
  }

  /// What they print on stdout.
  std::string expect(const std::string& commands, int status = 0) const {
    const Finished finished = run(commands);
    INFO(commands, "\n", finished.out, finished.err);
    REQUIRE(finished.status == status);
    return finished.out;
  }

  [[nodiscard]] Json json(const std::string& command, int status = 0) const {
    return Json::parse(expect(command + " --json", status));
  }

  void refuses(const std::string& commands, const std::string& cause,
               Location where = Location::current()) const {
    const Finished finished = run(commands);
    CHECK_MESSAGE(finished.status == 2, commands);
    check_holds(finished.err, cause, where);
  }

  [[nodiscard]] std::string read(const std::string& name) const { return read_text(folder / name); }
  void write(const std::string& name, const std::string& text) const {
    write_text(folder / name, text);
  }

  TempFolder folder;
};

}  // namespace hone::test
