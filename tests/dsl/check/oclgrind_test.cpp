// The planted bugs under a second checker, which runs the generated OpenCL C.

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "support/environment.hpp"
#include "tests/dsl/check/planted.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {
namespace {

/// What the test below starts under Oclgrind. Its memory of a buffer outlives the buffer, so each
/// run has a process of its own.
TEST_CASE("runs one planted bug" * doctest::test_suite("oclgrind_child")) {
  REQUIRE(device().info().name.find("Oclgrind") != std::string::npos);
  const Planted& planted = planted_bugs().at(std::stoi(detail::environment("PLANTED")));
  std::vector<float> values(planted_size);
  std::iota(values.begin(), values.end(), 0.F);
  Buffer<float> out(device(), planted_size), a(stream(), values);
  const Launcher<Copier> launcher(Copier{planted.body});
  launcher(stream(), {detail::environment("BUG") == "1"}, out, a);
  stream().synchronize();
  // The log is whole by now, and with its race detector on, Oclgrind sometimes aborts as it shuts
  // down.
  std::_Exit(0);
}

TEST_CASE("Oclgrind agrees on the planted bugs that it can see" * doctest::test_suite("oclgrind")) {
  if (shell("command -v oclgrind").status != 0) skip("there is no Oclgrind");
  const TempFolder folder;
  const auto log_of = [&](std::size_t planted, bool bug) {
    const Finished child = shell(fmt::format(
        "PLANTED={} BUG={:d} HONE_TEST_BACKEND=opencl HONE_CACHE_DIR={} oclgrind --data-races "
        "--uninitialized --num-threads 1 --log {} {} --test-suite=oclgrind_child",
        planted, bug, folder.path(), folder / "log",
        std::filesystem::read_symlink("/proc/self/exe").string()));
    REQUIRE_MESSAGE(child.status == 0, child.out, child.err);
    return read_text(folder / "log");
  };
  int seen = 0;
  for (std::size_t i = 0; i < planted_bugs().size(); ++i) {
    const Planted& planted = planted_bugs()[i];
    if (planted.oclgrind.empty()) continue;
    INFO(planted.name);
    CHECK(log_of(i, false).substr(0, 1000) == "");
    CHECK(log_of(i, true).find(planted.oclgrind) != std::string::npos);
    ++seen;
  }
  CHECK(seen >= 12);
}

}  // namespace
}  // namespace hone::test
