// scripts/bench-history.sh, on a user's repository of three commits. The second does not build.

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

/// Its build copies a finished program and the commit's pace, and counts itself in builds.txt.
class Project : public Console {
 public:
  Project() {
    write("my repo/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(mine NONE)\n"
          "file(APPEND " +
              folder / "builds.txt" +
              " x)\n"
              "add_custom_target(program ALL COMMAND cp " HONE_BINARY_DIR
              "/tests/research_tool ${CMAKE_SOURCE_DIR}/pace .)\n");
    in_repository("git init -q . && git config user.name t && git config user.email t@t");
    commit("echo 1 > pace");
    commit("rm pace");
    commit("echo 2 > pace");
  }

  std::string in_repository(const std::string& commands, int status = 0) const {
    return expect("cd 'my repo' && " + commands, status);
  }
  void commit(const std::string& change) {
    const std::string words = " && git add -A && git commit -qm change && git rev-parse HEAD";
    commits.push_back(in_repository(change + words).substr(0, 12));
  }

  std::vector<std::string> commits;
};

constexpr auto history_script = HONE_SOURCE_DIR "/scripts/bench-history.sh ";

TEST_CASE("the history has a row for each commit, resumes, and leaves the checkout alone") {
  Project project;
  project.in_repository("echo 5 > pace && echo mine > notes && git add notes");
  const auto before = files_below(project.folder / "my repo");
  const std::string words = "--output ../bench.csv HEAD -- scripted --n 10,20";
  const std::string table = "commit,scripted n=10,scripted n=20\n" + project.commits[0] +
                            ",10.000,20.000\n" + project.commits[1] + ",,\n" + project.commits[2] +
                            ",20.000,40.000\n";
  project.in_repository(history_script + words);
  CHECK(project.read("bench.csv") == table);
  CHECK(project.read("builds.txt") == "xxx");
  CHECK(files_below(project.folder / "my repo") == before);

  project.commit("true");
  project.in_repository("rm ../bench.csv && " + (history_script + words));
  CHECK(project.read("bench.csv") == table + project.commits[3] + ",50.000,100.000\n");
  CHECK(project.read("builds.txt") == "xxxx");
  project.in_repository(history_script + ("--retry " + words));
  CHECK(project.read("builds.txt") == "xxxxx");
}

TEST_CASE("a history that is stopped in a build goes on there, and takes any build command") {
  const Project project;
  // The first time, the last commit's build ends as Ctrl-C would end it.
  const std::string stop = project.folder / "stop";
  project.write("stop", "");
  const std::string words = "--program research_tool --build 'printf x >> " +
                            project.folder / "builds.txt" + "; if grep -q 2 pace && rm " + stop +
                            "; then exit 130; fi; test -e pace && cp " HONE_BINARY_DIR
                            "/tests/research_tool .' HEAD -- scripted --n 10";
  project.in_repository(history_script + words, 130);
  const std::string start =
      "commit,scripted n=10\n" + project.commits[0] + ",10.000\n" + project.commits[1] + ",\n";
  CHECK(project.read("my repo/bench.csv") == start + project.commits[2] + ",\n");
  project.in_repository(history_script + words);
  CHECK(project.read("my repo/bench.csv") == start + project.commits[2] + ",20.000\n");
  CHECK(project.read("builds.txt") == "xxxx");
}

TEST_CASE("the history script names what is wrong with its arguments") {
  const Project project;
  const std::string start = std::string("cd 'my repo' && ") + history_script;
  project.refuses(start + "HEAD", "expected RANGE -- BENCH_ARGUMENTS");
  project.refuses(start + "nothing..HEAD -- scripted", "is not a range of commits");
  project.refuses(start + "HEAD..HEAD -- scripted", "holds no commit");
  project.refuses(start + "HEAD -- scripted --label x", "--label is set by this script");
  const Finished failing = project.run(start + "HEAD~1.. -- scripted --m 1");
  CHECK(failing.status == 1);
  check_holds(failing.err, "unknown option '--m'");
}

}  // namespace
}  // namespace hone::test
