// Tuning and running T1 files through the `hone` program.

#include <filesystem>

#include "tests/support/skip.hpp"
#include "tests/tuner/problem_files.hpp"

namespace hone::test {
namespace {

Document saved_entry(const Console& console, const Document& tuned) {
  return Document::parse(read_text(console.folder / tuned["saved"]))["entries"][0];
}

TEST_CASE("a hand-written space with every fault is tuned to a right winner") {
  const Console console;
  save_problem(console.folder, affine_problem("range(7)"));
  const Document tuned = console.json("hone tune problem.json --timeout 6s --journal j");
  CHECK(tuned["evaluated"] == 7);
  CHECK(tuned["failed"] ==
        Document{{"compile", 1}, {"launch", 0}, {"crash", 1}, {"timeout", 1}, {"wrong", 3}});
  CHECK(tuned["best"]["config"]["FAULT"] == 0);
  CHECK(tuned["reference"] == "host");
  const std::string journal = console.read("j");
  for (const char* message : {"out[0] was not written", "out[5] ", "past the end of 'out'"})
    check_holds(journal, message);
  // The compiler counts the user's own lines.
  check_holds(journal,
              device().info().backend == Backend::cuda ? "kernel.txt(4)" : "kernel.txt:4:");
  CHECK(console.processes().empty());

  const Document ran = console.json("hone run problem.json --strict");
  CHECK(ran["verified"] == true);
  CHECK(ran["config"] == tuned["best"]["config"]);
  for (const std::string fault : {"2", "5"}) {
    const Finished finished = console.run("hone run problem.json --json --config FAULT=" + fault);
    CHECK(finished.status == 1);
    CHECK(Document::parse(finished.out).contains("error"));
  }
}

TEST_CASE(
    "with no reference, outputs are checked against the nearest config to the default that "
    "runs") {
  const Console console;
  Document file = affine_problem("[0, 1, 4, 5]");
  file["KernelSpecification"].erase("ReferenceArguments");
  file["ConfigurationSpace"]["TuningParameters"][0]["Default"] = 4;
  save_problem(console.folder, file);
  const Finished finished = console.run("hone tune problem.json --timeout 60s");
  check_holds(finished.err,
              "FAULT=4,block_size_x=32 fails (wrong): it changes none of its outputs");
  check_holds(finished.err, "The reference is the nearest config that runs: FAULT=0,");
  check_holds(finished.out, "there is no reference, so outputs were checked against");
  const Document ran = console.json("hone run problem.json --strict");
  CHECK(ran["verified"] == true);
  CHECK(ran["config"]["FAULT"] == 0);
}

TEST_CASE("a huge value hides no wrong one, and a write to an input is caught") {
  const Console console;
  Document file = affine_problem("range(3)");
  file["KernelSpecification"].erase("ReferenceArguments");
  save_problem(console.folder, file,
               R"(KERNEL void affine(GLOBAL float* out, GLOBAL float* in, int n) {
    const int i = THREAD;
    out[i] = i == 0 ? 3.4e38f : i == 1 ? 1e20f : FAULT == 1 ? -7 : in[i];
    if (FAULT == 2) in[i] = 0;
    if (i == 0) printf("noise\n");
  })");
  const Finished finished = console.run("hone tune problem.json --timeout 60s --journal j");
  check_holds(finished.err, "No config agrees with the one that serves as the reference");
  const std::string journal = console.read("j");
  check_holds(journal, "out[2] is -7, expected 2");
  check_holds(journal, "it changed 'in', which is only to be read");
  CHECK(console.json("hone run problem.json")["verified"] == true);
}

TEST_CASE("a write before the start of a buffer is caught" * doctest::test_suite("front_guard")) {
  if (device().info().backend == Backend::opencl && device().info().kind != DeviceKind::cpu)
    skip("with OpenCL, only a CPU has guard bytes before a buffer");
  const Console console;
  save_problem(console.folder, affine_problem("[0, 6]"),
               replaced(faulty_source, "out[n]", "out[-1]"));
  CHECK(console.json("hone tune problem.json --timeout 60s --journal j")["failed"]["wrong"] == 1);
  check_holds(console.read("j"), "before the start of 'out'");
}

TEST_CASE(
    "a parameter that changes the answer needs a tolerance, its own reference or no verification") {
  const Console console;
  Document file = affine_problem();
  file["KernelSpecification"].erase("ReferenceArguments");
  file["ConfigurationSpace"]["TuningParameters"] = {parameter("STEP", "[0, 1]", 0),
                                                    parameter("block_size_x", "[16, 32, 64]", 32)};
  save_problem(console.folder, file,
               R"(KERNEL void affine(GLOBAL float* out, GLOBAL const float* in, int n) {
    out[THREAD] = in[THREAD] + STEP + (STEP == 1 && block_size_x == 64 ? 5 : 0);
  })");
  const std::string tune = "hone tune problem.json --timeout 60s ";
  check_holds(console.run(tune).err, "All 3 configs that ran with STEP=1 were wrong");

  const Document loose = console.json(tune + "--tolerance 1.5 --configs loose --fix STEP=1");
  CHECK(loose["failed"]["wrong"] == 1);
  CHECK(saved_entry(console, loose)["found"]["tolerance"]["absolute"] == 1.5);

  const Document own = console.json(
      tune + "--reference-per STEP --objective '(1 + 1e6 * STEP) / time' --maximize --configs own");
  CHECK(own["failed"]["wrong"] == 1);
  CHECK(own["best"]["config"]["STEP"] == 1);
  CHECK(saved_entry(console, own)["best"]["reference_config"] ==
        Document{{"STEP", 1}, {"block_size_x", 32}});
  CHECK(console.json("hone run problem.json --configs own")["verified"] == true);

  const Document blind = console.json(tune + "--no-verify --configs blind");
  CHECK(blind["failed"]["wrong"] == 0);
  CHECK(saved_entry(console, blind)["found"]["reference"] == "none");
  CHECK(console.json("hone run problem.json --configs blind")["verified"] == false);
}

TEST_CASE("a file that no config can mend gets one diagnosis") {
  const Console console;
  Document file = affine_problem("[0]", "range(8, 257, 8)");
  std::string source = faulty_source, cause;
  Document& arguments = file["KernelSpecification"]["Arguments"];
  SUBCASE("an argument too few") {
    arguments.erase(2);
    cause = "the arguments do not fit the kernel: 2 are given, and affine takes ";
  }
  SUBCASE("a float for an int") {
    arguments[2]["Type"] = "float";
    cause = "argument 3 is a scalar of f32, and affine takes ";
  }
  SUBCASE("doubles for floats") {
    arguments[1]["Type"] = "double";
    cause = "argument 2 ('in') is a buffer of f64, and affine takes ";
  }
  SUBCASE("a parameter that the source redefines") {
    source = "#undef block_size_x\n#define block_size_x 32\n" + source;
    cause = "the source redefines the parameter block_size_x";
  }
  SUBCASE("one that is no integer") {
    file["ConfigurationSpace"]["TuningParameters"].push_back(
        {{"Name", "REAL"}, {"Type", "string"}, {"Values", "['float']"}});
    source = "#undef REAL\n#define REAL double\n" + source;
    cause = "the source redefines the parameter REAL";
  }
  save_problem(console.folder, file, source);
  const Finished finished = console.run("hone tune problem.json --timeout 60s --journal j");
  CHECK(finished.status == 2);
  check_holds(finished.err, cause);
  CHECK(console.trials("j").size() <= 1);
  CHECK(files_below(console.folder / "tuned_configs").empty());
}

TEST_CASE("fills, vector types, shared memory and constant memory reach the kernel") {
  const Console console;
  const bool is_cuda = device().info().backend == Backend::cuda;
  Document file = affine_problem();
  Document& kernel = file["KernelSpecification"];
  kernel["Arguments"] = Document::parse(R"([
    {"Name": "out", "Type": "float", "MemoryType": "Vector", "Size": 256, "FillType": "Constant", "FillValue": 1000},
    {"Name": "pairs", "Type": "float2", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 256, "FillType": "Generator", "DataSource": "i"},
    {"Name": "weights", "Type": "uint8", "MemoryType": "Vector", "MemType": "Constant", "AccessType": "ReadOnly", "Size": 2,
     "FillType": "BinaryRaw", "DataSource": "data/weights.bin"},
    {"Name": "dice", "Type": "int32", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 256, "FillType": "Random", "FillValue": 6},
    {"Name": "quad", "Type": "float4", "MemoryType": "Scalar", "FillType": "Generator", "DataSource": "i / 4"}])");
  if (is_cuda) kernel["SharedMemory"] = 60'000;
  if (!is_cuda)
    kernel["Arguments"].push_back(
        {{"Type", "float"}, {"MemoryType", "Local"}, {"Size", "block_size_x"}});
  kernel["ReferenceArguments"][0]["DataSource"] = "1000 + (2 * i + 1) * ord_b + 0.75";
  file["BenchmarkConfig"] = {{"ord_b", 98}};
  std::filesystem::create_directory(console.folder / "data");
  console.write("data/weights.bin", "ab");
  const std::string head =
      is_cuda
          ? R"(__constant__ unsigned char weights[2];
    __global__ void affine(float* out, const float2* pairs, const unsigned char*, const int* dice, float4 quad) {
      extern __shared__ float room[];
      float* staged = room + 14000;)"
          : R"(__kernel void affine(__global float* out, __global const float2* pairs, __constant uchar* weights, __global const int* dice,
                         float4 quad, __local float* staged) {)";
  save_problem(console.folder, file, head + R"(
      staged[THREAD % 32] = pairs[THREAD].y * weights[1];
      if (dice[THREAD] >= 0 && dice[THREAD] < 6) out[THREAD] += staged[THREAD % 32] + quad.w;
    })");
  CHECK(console.json("hone tune problem.json --timeout 60s")["evaluated"] == 1);
  CHECK(console.json("hone run problem.json --strict")["verified"] == true);
}

}  // namespace
}  // namespace hone::test
