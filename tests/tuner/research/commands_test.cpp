// hone check and hone emit, as programs.

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

TEST_CASE("check names the line, the thread and the index of a bug, and exits with 1") {
  const Console console;
  const std::string source = read_text(HONE_SOURCE_DIR "/tests/tuner/research/tool.cpp");
  const auto line = 1 + std::ranges::count(source.substr(0, source.find("The planted bug")), '\n');

  CHECK(console.expect("research_tool check columns --n 300") ==
        "columns n=300: no bugs in 2 configs\n");
  check_holds(console.expect("research_tool check columns --n 300 --config guard=false", 1),
              "tool.cpp:" + std::to_string(line) +
                  ": out of bounds: thread 44 of block 1 writes sums[300]");
  const Document result =
      console.json("research_tool check columns --n 300 --sample 9 --target opencl", 1);
  CHECK(result["ok"] == false);
  CHECK(result["checked"] == 2);
  REQUIRE(result["errors"].size() == 1);
  const Document& finding = result["errors"][0];
  CHECK(finding["kind"] == "out_of_bounds");
  CHECK(finding["line"] == line);
  CHECK(finding["thread"] == Document{44, 0, 0});
  CHECK(finding["index"] == 300);
  CHECK(finding["target"] == "opencl");
  CHECK(finding["config"]["guard"] == false);
}

TEST_CASE("check needs no device, and suggests sizes that it can take") {
  const Console console;
  const Finished large =
      console.run("export OCL_ICD_VENDORS=$PWD; hone check gemv --rows 1e5 --cols 1e5");
  CHECK(large.status == 2);
  check_holds(large.err, "is too large to check");
  const std::string sizes = large.err.substr(large.err.find("--rows"));
  check_holds(console.expect("export OCL_ICD_VENDORS=$PWD; hone check gemv " + sizes), "no bugs");
  // Here the sizes bound each other.
  const std::string advice =
      console.run("hone check ttm --fibres 3e5 --nonzeros 7e7 --mode-size 3e4").err;
  check_holds(console.expect("hone check ttm " + advice.substr(advice.find("--fibres"))),
              "no bugs");
  console.refuses("hone check gemv --sample 0", "valid values are 1 and up");
  console.refuses("hone check gemv --config lanes=3", "lanes=3 is not in the space");
  console.refuses("hone check gemv --stages warm", "no stage 'warm'");
}

TEST_CASE("emit gives the PTX of the config" * doctest::test_suite("nvrtc")) {
  require_nvrtc();
  const Console console;
  const std::string words =
      "hone emit stream --kernel copy --type f32 --n 4096 --target ptx --config ";
  const std::string ptx = console.expect(words + "vector=4,loads=streaming");
  check_holds(ptx, ".target sm_90");
  check_holds(ptx, ".entry stream");
  check_holds(ptx, "ld.global.cs.v4.f32");
  CHECK(ptx.find('\0') == std::string::npos);
  CHECK(console.expect(words + "vector=1").find(".v4.") == std::string::npos);
  console.refuses(words + "vector=1 --device opencl", "does not go with --device");
}

}  // namespace
}  // namespace hone::test
