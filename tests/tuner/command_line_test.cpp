// The `hone` program and the examples, each command in a process of its own.

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

Finished validate(const std::string& file) {
  return shell("/usr/bin/python3 -m jsonschema -i " + file +
               " " HONE_SOURCE_DIR "/docs/schema/tuned-configs.schema.json");
}

TEST_CASE("what a tuning saves follows the schema" * doctest::test_suite("cpu")) {
  const Console console;
  const Document tuned =
      console.json("hone tune gemv --rows 67 --cols 131 --budget 1 --timeout 60s");
  const std::string saved = console.folder / tuned["saved"].get<std::string>();
  CHECK(validate(saved).status == 0);
  console.write("bad.json", replaced(read_text(saved), "\"fingerprint\"", "\"print\""));
  CHECK(validate(console.folder / "bad.json").status != 0);
}

TEST_CASE("tune, and then run in a new process, gives an exact match with the same config") {
  const Console console;
  const std::string problem = "gemv --rows 67 --cols 131 --transpose";
  CHECK(console.run("hone run " + problem + " --strict").status == 1);
  const Document tuned =
      console.json("hone tune " + problem + " --budget 3 --strategy random --timeout 60s");
  CHECK(tuned["evaluated"] == 3);
  CHECK(tuned["reused"] == 0);
  CHECK(tuned["failed"] ==
        Document{{"compile", 0}, {"launch", 0}, {"crash", 0}, {"timeout", 0}, {"wrong", 0}});
  CHECK(tuned["best"]["time_us"] > 0);
  CHECK(tuned["default"]["config"].is_object());

  const Document ran = console.json("hone run " + problem + " --strict");
  CHECK(ran["match"] == "exact");
  CHECK(ran["config"] == tuned["best"]["config"]);
  CHECK(ran["verified"] == true);

  const Finished again =
      console.run("hone tune " + problem + " --budget 3 --strategy random --timeout 60s");
  check_holds(again.out, "reused 3 from the journal");
  check_holds(again.out, "speed-up over the default: ");
  check_holds(again.out, "saved to tuned_configs/gemv/");

  const Document replayed = console.json("hone replay " + tuned["journal"].get<std::string>() +
                                         " --strategy exhaustive --budget 9 --seeds 2");
  CHECK(replayed["fraction_of_optimum"] == 1.0);
  CHECK(replayed["runs"][1]["configs"].size() == 3);

  const Document clocked = console.json("hone replay " + tuned["journal"].get<std::string>() +
                                        " --compilers 2 --time 1h");
  CHECK(clocked["runs"][0]["configs"].size() == 3);
  CHECK(clocked["seconds"] > 0);
}

TEST_CASE("a sweep, recorded problems, status, refresh and from-device keep a folder up") {
  const Console console;
  const Document swept =
      console.json("row_sums_tool tune row_sums --rows 8,64 --cols 16,100 --budget 1");
  REQUIRE(swept["results"].size() == 4);
  CHECK(swept["results"][1]["problem"] == Document{{"rows", 8}, {"cols", 100}});
  CHECK(console.json("row_sums_tool status")["current"] == 4);

  const ScopedVariable record("HONE_RECORD", "missed.json");
  check_holds(console.run("row_sums_app").out, "sums[0] = 250 (nearest)");
  CHECK(console.json(
            "row_sums_tool tune --problems missed.json --budget 1")["results"][0]["problem"] ==
        Document{{"rows", 300}, {"cols", 500}});
  check_holds(console.run("row_sums_app").out, "sums[0] = 250 (exact)");

  const std::string file = console.folder / swept["results"][0]["saved"].get<std::string>();
  const std::string current = read_text(file);
  write_text(file, replaced(current, "\"toolchain\": \"", "\"toolchain\": \"old "));
  const Document stale = console.json("row_sums_tool status")["stale"];
  REQUIRE(stale.size() == 5);
  check_holds(stale[0]["reason"], "the toolchain was old ");
  CHECK(console.json("row_sums_tool tune --refresh")["results"][0]["evaluated"] == 0);
  CHECK(console.json("row_sums_tool status")["current"] == 5);

  std::remove(file.c_str());
  console.write("tuned_configs/row_sums/other.json",
                replaced(current, device().info().name, "Imagined 9000"));
  CHECK(console.json("row_sums_tool status")["missing"].size() == 5);
  check_holds(console.run("row_sums_tool tune --from-device nothing").err, "(Imagined 9000)");
  CHECK(console.json("row_sums_tool tune --from-device imagined --budget 1")["results"].size() ==
        5);
  CHECK(console.json("row_sums_tool status")["missing"].empty());
}

TEST_CASE("stream runs all its kernels, as JSON, a table or CSV") {
  const Console console;
  const Document results = console.json("hone run stream --n 1e5 --type F32")["results"];
  REQUIRE(results.size() == 5);
  CHECK(results[4]["problem"] == Document{{"kernel", "dot"}, {"type", "f32"}, {"n", 100'000}});
  for (const Document& result : results) {
    CHECK(result["verified"] == true);
    CHECK(result["gb_per_s"]["best"] >= result["gb_per_s"]["worst"]);
  }
  check_holds(console.run("hone run stream --n 1e5 --type f32 --kernel add").out,
              "best GB/s  mean GB/s  worst GB/s");
  check_holds(console.run("hone run stream --n 1e5 --type f32 --kernel add --csv").out,
              "mean_gb_per_s,worst_gb_per_s,config\nadd,f32,100000,");
}

TEST_CASE("devices, list, space and emit describe without running") {
  const Console console;
  check_holds(console.run("hone devices").out, device().info().name);
  CHECK(console.json("hone list")["workloads"][1]["name"] == "gemv");
  const Document space =
      console.json("row_sums_tool space row_sums --rows 1 --cols 1 --target opencl");
  CHECK(space["cartesian"] == 4 * 9 * 4);
  CHECK(space["valid"] == (6 + 7 + 8 + 9) * 4);
  const ScopedVariable no_opencl("OCL_ICD_VENDORS", "/no/such/folder");
  check_holds(console.run("hone emit gemv --target cuda --config lanes=32,rows_per_block=2").out,
              "__launch_bounds__(64)");
  check_holds(console.run("hone emit stream --kernel dot --target opencl").out, "__kernel ");
}

TEST_CASE("bad usage exits with 2 and names the valid choices") {
  const Console console;
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{
           {"", "valid commands: devices, list"},
           {"tunes", "unknown command 'tunes'"},
           {"run", "valid workloads: stream, gemv"},
           {"run gemn", "unknown workload 'gemn'; valid workloads: stream, gemv"},
           {"run gemv --row 3", "--rows, --cols, --stride, --transpose"},
           {"run gemv --rows", "--rows"},
           {"run gemv --rows -5", "valid sizes are 0 and up"},
           {"run gemv --rows 1.5", "expected a whole number"},
           {"run gemv --rows 1e9 --cols 1e7", "above the limit"},
           {"run gemv --stride 5", "valid strides are cols=933 and up"},
           {"run gemv --type u8", "valid values: f32, f64, i32, f16, bf16"},
           {"run gemv --device cuda:99", "valid devices: "},
           {"run gemv --config lanes=3", "valid values: 1, 2, 4"},
           {"emit gemv --target metal", "valid values: cuda, opencl"},
           {"tune gemv --strategy guess", "exhaustive"},
           {"tune gemv --budget 0", "valid values are 1 and up"},
           {"tune gemv --time soon", "such as 500ms, 90s"},
           {"tune gemv --fix lane=1", "valid parameters: lanes"},
           {"tune --problems none.json", "none.json: there is no such file"}}) {
    const Finished finished = console.run("hone " + bad.first);
    CAPTURE(bad.first);
    CHECK(finished.status == 2);
    check_holds(finished.err, bad.second);
    CHECK(finished.out.empty());
  }
  CHECK(console.run("hone tune gemv --rows 8,9 --fix lane=1").status == 2);
  CHECK(Document::parse(console.run("hone run gemn --json").out).contains("error"));
}

TEST_CASE("the example programs give right results") {
  const Console console;
  CHECK(console.run("saxpy").out == "y[0] = 5\n");
  CHECK(console.run("first_kernel").out == "c[0] = 200\n");
  CHECK(console.run("opencl_queue").out == "y = 8 18 28\n");
  CHECK(console.json("own_strategy tune row_sums --rows 9 --cols 9 --strategy climb --budget 3")
            ["evaluated"] == 3);
  for (const std::string problem :
       {"stencil --height 37 --width 70",
        "stencil --height 1 --width 3 --config tile_y=2,tile_x=16", "sgemm --m 100 --n 70 --k 33",
        "sgemm --m 65 --n 130 --k 170 --config tile_m=32,tile_n=32,split=3",
        "linear_gelu --m 20 --n 30 --k 40", "rms_norm --rows 5 --cols 300",
        "softmax --rows 5 --cols 1001",
        "softmax --rows 2 --cols 9000 --type f16 --config threads=32"}) {
    CHECK(console.json("kernels_tool run " + problem)["verified"] == true);
  }
}

}  // namespace
}  // namespace hone::test
