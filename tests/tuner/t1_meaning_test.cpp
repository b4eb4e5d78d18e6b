// A T1 file's keys mean what KTT and Kernel Tuner take them for.

#include <filesystem>

#include "dsl/describe/value_list.hpp"
#include "dsl/describe/workload.hpp"
#include "support/text.hpp"
#include "tests/tuner/problem_files.hpp"
#include "tuner/t1/t1_file.hpp"

namespace hone::test {
namespace {

using Words = std::vector<std::string>;

/// A file in a language of its own, with its default plan. It needs no device.
struct Planned {
  Planned(const std::string& language, const Document& changes, const std::string& source = "") {
    Document document = affine_problem();
    document["KernelSpecification"]["Language"] = language;
    document["KernelSpecification"].merge_patch(changes);
    std::filesystem::create_directory(folder / "my headers");
    write_text(folder / "my headers/own.h", "");
    write_text(folder / "problem.json", document.dump());
    write_text(folder / "kernel.txt", source);
    const t1::T1File file = t1::read_t1_file(folder / "problem.json");
    const DeviceInfo profile = device_profile(language == "CUDA" ? "h100" : "opencl-1.2");
    plan = detail::make_plan(file.workload, file.problem,
                             file.workload.space(file.problem, profile).complete({}), profile);
    notes = detail::join(file.notes, "\n");
  }
  [[nodiscard]] const detail::Launch& launch() const { return plan.stages[0].launches[0]; }
  [[nodiscard]] const detail::KernelSource& source() const { return plan.kernels[0].source; }

  TempFolder folder;
  detail::PlanData plan;
  std::string notes;
};

TEST_CASE("GlobalSize counts threads in OpenCL and blocks in CUDA, unless the file says") {
  const auto blocks = [](const std::string& language, const Document& type) {
    return Planned(language, {{"GlobalSizeType", type}}).launch().grid[0];
  };
  CHECK(blocks("OpenCL", nullptr) == 8);
  CHECK(blocks("CUDA", nullptr) == 256);
  CHECK(blocks("OpenCL", "CUDA") == 256);
  CHECK(blocks("CUDA", "OpenCL") == 8);
  CHECK(Planned("CUDA", {{"ProblemSize", {256}}}).notes.empty());
  check_holds(Planned("CUDA", {{"ProblemSize", {1000}}}).notes,
              "Kernel Tuner would launch 32 blocks for this, and hone launches the 8");
}

TEST_CASE("a string of CompilerOptions may hold several") {
  const auto planned = [](const std::string& language, const Words& options) {
    return Planned(language, {{"CompilerOptions", options}}, "#include <own.h>");
  };
  for (const auto& [given, expected] : std::vector<std::pair<Words, Words>>{
           {{"-DA=1\t -use_fast_math --std c++17"}, {"-DA=1", "-use_fast_math", "--std=c++17"}},
           {{"-D A -DT=long long", "-DB=1 - 2"}, {"-D A", "-DT=long long", "-DB=1 - 2"}},
           {{R"(-DS="a -b" -D "T=long long" '-DU=1 -x')"},
            {R"(-DS="a -b")", "-DT=long long", "-DU=1 -x"}},
           {{"-DT='long long' -DC='c'"}, {"-DT=long long", "-DC='c'"}},
           {{"-D", "A", "", "-Xptxas -v"}, {"-D", "A", "-Xptxas", "-v"}}})
    CHECK(planned("CUDA", given).source().options == expected);
  for (const Words& given : std::vector<Words>{{"-I my headers -DA"},
                                               {"-DA -I\"my headers\""},
                                               {"-I", "'my headers' -DA"},
                                               {"-DA --include-path=my headers"}}) {
    for (const char* language : {"CUDA", "OpenCL"}) {
      const Planned both = planned(language, given);
      CHECK(both.source().options == Words{"-DA"});
      CHECK(both.source().included.size() == 1);
    }
  }
  CHECK(planned("OpenCL", {"-DA  -DB"}).source().options == Words{"-DA  -DB"});
  check_holds(message_of<UsageError>([&] { planned("CUDA", {"-DA -I"}); }), "-I has no folder");
}

TEST_CASE("KernelTypeNames are the kernel's template arguments") {
  const Document types{{"KernelTypeNames", {"unsigned int", "block_size_x"}}};
  CHECK(Planned("CUDA", types).source().name == "affine<unsigned int, 32 >");
  check_holds(Planned("OpenCL", types).notes, "OpenCL has no templates");
}

TEST_CASE("SharedMemory is an OpenCL kernel's last argument, if the kernel has one for it") {
  const Document shared{{"SharedMemory", 512}};
  const std::string head = "__kernel void affine(__global float* a, __global float* b, int n";
  const Planned with("OpenCL", shared, head + ", __local float* room) {}");
  CHECK(with.launch().arguments.size() == 4);
  CHECK(with.plan.kernels[0].shared_bytes == 512);
  const Planned without("OpenCL", shared, head + ") {}");
  CHECK(without.launch().arguments.size() == 3);
  check_holds(without.notes, "the kernel has no __local parameter");
}

TEST_CASE("a 3-vector has 12 bytes in CUDA and 16 in OpenCL") {
  const Document changes = Document::parse(R"({"Arguments": [
    {"Name": "out", "Type": "double3", "MemoryType": "Vector", "Size": 10},
    {"Type": "float3", "MemoryType": "Scalar", "FillValue": 1}]})");
  for (const auto& [language, lanes] : {std::pair("CUDA", 3), {"OpenCL", 4}}) {
    const Planned planned(language, changes);
    CHECK(planned.plan.slots[0].bytes() == 10 * 8 * lanes);
    CHECK(planned.launch().arguments[1].bytes == 4 * lanes);
  }
}

TEST_CASE("3-vectors reach the kernel, and only their three numbers are compared") {
  const Console console;
  Document file = affine_problem("[0, 1]");
  file["KernelSpecification"]["Arguments"] = Document::parse(R"([
    {"Name": "out", "Type": "float3", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 256},
    {"Name": "in", "Type": "float3", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 256,
     "FillType": "Generator", "DataSource": "i"},
    {"Name": "by", "Type": "float3", "MemoryType": "Scalar", "FillType": "Generator", "DataSource": "10 * i"}])");
  file["KernelSpecification"]["ReferenceArguments"][0]["DataSource"] = "i + 10 * (i % 3)";
  save_problem(console.folder, file,
               R"(KERNEL void affine(GLOBAL float3* out, GLOBAL const float3* in, float3 by) {
    const int i = THREAD;
    out[i].x = in[i].x + by.x;
    out[i].y = in[i].y + by.y;
    out[i].z = in[i].z + by.z + (FAULT && i == 255);
    if (sizeof(float3) == 16) ((GLOBAL float*)(out + i))[3] = 7;
  })");
  const Document tuned = console.json("hone tune problem.json --timeout 60s");
  CHECK(tuned["failed"]["wrong"] == 1);
  CHECK(tuned["best"]["config"]["FAULT"] == 0);
  CHECK(console.json("hone run problem.json --strict")["verified"] == true);
}

TEST_CASE("a comparison allows 1e-4 by default, and a relative one ignores that much") {
  const Console console;
  const auto passes = [&](const Document& comparison, const std::string& expected) {
    Document file = affine_problem();
    Document& reference = file["KernelSpecification"]["ReferenceArguments"][0];
    reference.update(comparison);
    reference["DataSource"] = expected;
    save_problem(console.folder, file);
    return console.run("hone run problem.json").status == 0;
  };
  const Document relative{{"ValidationMethod", "SideBySideRelativeComparison"},
                          {"ValidationThreshold", 1e-6}};
  for (const Document& comparison : {Document::object(), relative}) {
    CHECK(passes(comparison, "2 * i + 1 + 9e-5 * (i == 0)"));
    CHECK_FALSE(passes(comparison, "2 * i + 1 + 2e-4 * (i == 0)"));
  }
}

TEST_CASE("a Random Scalar is its FillValue, and a file gives the Size and may be one folder up") {
  const Console console;
  Document file = affine_problem();
  Document& arguments = file["KernelSpecification"]["Arguments"];
  arguments[2]["FillType"] = "Random";
  arguments[1].update({{"FillType", "BinaryRaw"}, {"DataSource", "zeros"}, {"Size", nullptr}});
  file["KernelSpecification"]["ReferenceArguments"][0]["DataSource"] = "1";
  file["KernelSpecification"]["KernelFile"] = "kernel.txt";
  std::filesystem::create_directory(console.folder / "inner");
  console.write("inner/problem.json", file.dump());
  console.write("inner/zeros", std::string(1024, '\0'));
  console.write("kernel.txt", with_dialect(faulty_source));
  CHECK(console.json("cd inner && hone run problem.json")["verified"] == true);
}

TEST_CASE("static and dynamic shared memory together must fit the device") {
  const Console console;
  const bool is_cuda = device().info().backend == Backend::cuda;
  const std::int64_t limit = device().info().max_shared_bytes;
  Document file = affine_problem("[0, 1]");
  file["KernelSpecification"]["SharedMemory"] = "128 + FAULT * " + std::to_string(limit - 1024);
  const std::string head = is_cuda ? R"(__global__ void affine(float* out, const float* in, int n) {
    extern __shared__ float room[];
    __shared__ float own[1024];)"
                                   : R"(__kernel void affine(__global float* out,
    __global const float* in, int n, __local float* room) {
    __local float own[1024];)";
  save_problem(console.folder, file,
               head + R"(
    room[THREAD % 32] = 1;
    own[THREAD] = in[THREAD];
    )" + (is_cuda ? "__syncthreads();" : "barrier(CLK_LOCAL_MEM_FENCE);") +
                   R"(
    out[THREAD] = 2 * own[THREAD + n - 256] + room[n - 256];
  })");
  const Finished ran = console.run("hone run problem.json --config FAULT=1");
  CHECK(ran.status == 1);
  check_holds(ran.err, "is above the limit of " + std::to_string(limit));
  check_holds(ran.err, " static and " + std::to_string(limit - 896) + " dynamic)");
  const Document tuned = console.json("hone tune problem.json --timeout 60s");
  CHECK(tuned["failed"]["launch"] == 1);
  CHECK(tuned["best"]["config"]["FAULT"] == 0);
}

TEST_CASE("a config's text reads back, whatever commas its values hold") {
  for (const std::string value : {"pair<int, int>", "f(a, b == c)", "1,2,", ",", "\"a,b\"", "\"a\"",
                                  "'a',\"b\"", "a,,b", ""}) {
    const Settings config{{"T", value}, {"U", value}};
    CHECK(parse_settings(to_string(config)) == config);
  }
  CHECK(to_string(Settings{{"file", "a,b.json"}}) == "file=a,b.json");
  CHECK(parse_settings(" T = 'a, b' ,, U=1, ") == Settings{{"T", "a, b"}, {"U", "1"}});
  CHECK(detail::parse_values(R"(<, "a,b" ,"c",)") == Words{"<", "a,b", "\"c\"", ""});
  check_holds(message_of<UsageError>([] { parse_settings("a,b=1"); }), "found 'a'");
}

TEST_CASE("a value with a comma can be pinned, and no export loses a parameter to a result") {
  const Console console;
  Document file = affine_problem();
  file["ConfigurationSpace"]["TuningParameters"].push_back(
      {{"Name", "times"}, {"Type", "string"}, {"Values", "['1', '1, 2', '3,4']"}});
  file["ConfigurationSpace"]["TuningParameters"].push_back(parameter("status", "[5]", 5));
  save_problem(console.folder, file);
  CHECK(console.json("hone emit problem.json --config 'times=1, 2,FAULT=0'")["config"]["times"] ==
        "1, 2");
  CHECK(console.json("hone tune problem.json --timeout 60s --journal j --values "
                     "'times=\"3,4\"'")["best"]["config"]["times"] == "3,4");
  console.refuses("hone export j --format kernel-tuner", "the parameter 'times' has the name");
  const Finished table = console.run("hone export j --format csv");
  check_holds(table.out, ",times,config.status,status,");
  check_holds(table.err, "under 'config.status'");
}

}  // namespace
}  // namespace hone::test
