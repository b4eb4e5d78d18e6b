// Reading T1 files, with no tuning.

#include "tuner/t1/t1_file.hpp"

#include "dsl/describe/workload.hpp"
#include "support/text.hpp"
#include "tests/support/skip.hpp"
#include "tests/tuner/problem_files.hpp"

namespace hone::test {
namespace {

using Path = Document::json_pointer;

struct Opened {
  explicit Opened(const Document& document, const std::string& source = faulty_source)
      : file(read(document, source)) {}

  [[nodiscard]] t1::T1File read(const Document& document, const std::string& source) const {
    save_problem(folder, document, source);
    return t1::read_t1_file(folder / "problem.json");
  }
  [[nodiscard]] DynamicSpace space() const {
    return file.workload.space(file.problem, device().info());
  }
  [[nodiscard]] detail::PlanData plan(const Settings& config = {}) const {
    return detail::make_plan(file.workload, file.problem, space().complete(config),
                             device().info());
  }
  [[nodiscard]] std::array<std::int64_t, 3> grid() const {
    return plan().stages[0].launches[0].grid;
  }
  [[nodiscard]] std::string notes() const { return detail::join(file.notes, "\n"); }

  TempFolder folder;
  t1::T1File file;
};

TEST_CASE("the field's own files have their published counts" * doctest::test_suite("data")) {
  const char* data = std::getenv("HONE_TEST_DATA");
  if (data == nullptr) skip("HONE_TEST_DATA is not set");
  for (const auto& [name, cartesian, valid] :
       std::vector<std::tuple<std::string, int, int>>{{"hub_convolution_milo", 10'240, 4'362},
                                                      {"hub_convolution", 16'896, 6'768},
                                                      {"hub_gemm_milo", 663'552, 116'928},
                                                      {"hub_hotspot_milo", 4'440'000, 82'984},
                                                      {"bat_hotspot-CAFF", 22'200'000, 349'853},
                                                      {"bat_GEMM-CAFF", 20'736, 10'312},
                                                      {"bat_nbody-CAFF", 3'136, 1'568},
                                                      {"kt_test_T1_input", 3'145'728, 2'359'296},
                                                      {"ktt_NbodyScript", 9'408, 1'568}}) {
    const Document counts =
        Console().json(std::string("hone space ") + data + "/t1/" + name + ".json");
    CHECK(counts["cartesian"] == cartesian);
    CHECK(counts["valid"] == valid);
  }
}

TEST_CASE("both dialects give their grid, and Kernel Tuner's wins where both are there") {
  using Sizes = std::array<std::int64_t, 3>;
  Document file = affine_problem();
  Document& kernel = file["KernelSpecification"];
  kernel["GlobalSize"] = {{"X", "1000"}, {"Y", 3}};
  CHECK(Opened(file).grid() == Sizes{32, 3, 1});
  kernel["GlobalSizeType"] = "CUDA";
  CHECK(Opened(file).grid() == Sizes{1000, 3, 1});
  kernel["ProblemSize"] = {4097, 10};
  kernel["LocalSize"]["Y"] = "4";
  kernel["GridDivX"] = {"block_size_x", "2"};
  CHECK(Opened(file).grid() == Sizes{65, 3, 1});
}

TEST_CASE(
    "max() in a size is over a parameter's values, and a condition's parameters are its "
    "expression's") {
  Document file = affine_problem("[0, 4]", "[16, 32, 64]");
  file["KernelSpecification"]["ProblemSize"] = {100};
  file[Path("/KernelSpecification/Arguments/1/Size")] = "ProblemSize[0] + max(block_size_x) - 1";
  file["ConfigurationSpace"]["Conditions"] = {
      {{"Expression", "64 % FAULT == 0 or block_size_x < 0"}, {"Parameters", {"FAULT"}}},
      {{"Expression", "FAULT != 0"}, {"Parameters", {"FAULT"}}},
      {{"Expression", "FAULT * block_size_x <= 128"}, {"Parameters", {"FAULT"}}}};
  const Opened opened(file);
  CHECK(opened.plan().slots[1].count == 163);
  CHECK(SearchSpace(opened.space()).count() == 2);
  check_holds(opened.notes(),
              "the default config breaks \"FAULT != 0\", so the nearest valid one is taken: "
              "FAULT=4,block_size_x=32");
}

TEST_CASE("Budget, Search and Default are honoured, and what is not is named") {
  Document file = affine_problem("[3, 2]", "[16, 40, 64]");
  file["ConfigurationSpace"]["TuningParameters"][0].erase("Default");
  file["Budget"] = {{{"Type", "ConfigurationCount"}, {"BudgetValue", 5}},
                    {{"Type", "TuningDuration"}, {"BudgetValue", 2.5}},
                    {{"Type", "ConfigurationFraction"}, {"BudgetValue", 0.5}}};
  file["Search"] = {
      {"Name", "genetic_algorithm"},
      {"Attributes",
       {{{"Name", "popsize"}, {"Value", 9}}, {{"Name", "max_fevals"}, {"Value", 4}}}}};
  file["General"] = {{"Objective", "GFLOPs"}, {"OutputFile", "out"}};
  file["KernelSpecification"]["Profiling"] = true;
  const Opened opened(file);
  CHECK(opened.file.options == std::map<std::string, std::string>{
                                   {"budget", "4"}, {"time", "2.500000"}, {"strategy", "genetic"}});
  CHECK(opened.file.fraction == 0.5);
  CHECK(to_string(opened.space().complete({})) == "FAULT=3,block_size_x=40");
  for (const char* note :
       {"no Default for FAULT", "32 is not one of the values of block_size_x, so 40 is taken",
        "no attribute 'popsize'", "'GFLOPs' is no expression", "does not act on General.OutputFile",
        "no profiling counters"}) {
    check_holds(opened.notes(), note);
  }
  CHECK(Opened(affine_problem()).notes().empty());
}

TEST_CASE("files as people save them give the plan of clean ones, from any folder") {
  const Opened clean(affine_problem());
  const TempFolder folder;
  const auto as_saved = [](const std::string& text) {
    return "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n");
  };
  std::string text = affine_problem().dump(1, '\t');
  for (const char* word :
       {"KernelSpecification", "Vector", "WriteOnly", "Generator", "LocalSize", "OpenCL"})
    text = replaced(text, word, detail::lower(word));
  write_text(folder / "problem.json", as_saved("\n" + text + "\n\n"));
  write_text(folder / "kernel.txt", as_saved(with_dialect(faulty_source)));
  const t1::T1File file = t1::read_t1_file(folder / "problem.json");
  CHECK(file.notes.empty());
  CHECK(detail::make_plan(file.workload, file.problem, clean.space().complete({}), device().info())
            .fingerprint() == clean.plan().fingerprint());
}

TEST_CASE("a bad file is refused with the file, the key and the cause") {
  Document many = Document::array();
  for (int i = 0; i < 19; ++i) many.push_back(parameter("p" + std::to_string(i), "range(10)", 0));
  for (const auto& [key, value, message] :
       std::vector<std::tuple<std::string, Document, std::string>>{
           {"/ConfigurationSpace", nullptr,
            "problem.json: the key 'ConfigurationSpace' is missing"},
           {"/ConfigurationSpace/TuningParameters", many,
            "[18]: the space has more than the limit of 1e+18 combinations"},
           {"/ConfigurationSpace/TuningParameters/1/Values", "[1,",
            "problem.json: ConfigurationSpace.TuningParameters[1].Values: at character 4"},
           {"/ConfigurationSpace/TuningParameters/1/Values", "[]", "Values: there are no values"},
           {"/ConfigurationSpace/TuningParameters/1/Values", "[1.5]", "Values: 1.5 is not an int"},
           {"/ConfigurationSpace/TuningParameters/1/Values", "range(200000)",
            "limit of 100000 values"},
           {"/ConfigurationSpace/TuningParameters/1/Name", "FAULT", "'FAULT' is given twice"},
           {"/ConfigurationSpace/TuningParameters/1/Name", "x 1\n#include <a>",
            "cannot be the name of a macro"},
           {"/ConfigurationSpace/TuningParameters/0",
            {{"Name", "T"}, {"Type", "string"}, {"Values", {"a /* b"}}},
            "would reach past its own line"},
           {"/ConfigurationSpace/Conditions",
            {"tile > 1"},
            "Conditions[0]: at character 1: unknown name 'tile'; valid names: FAULT, block_size_x"},
           {"/ConfigurationSpace/Conditions",
            {"1 / FAULT"},
            "Conditions[0]: division by zero, with FAULT=0"},
           {"/ConfigurationSpace/Conditions", {"FAULT > 0"}, "FAULT > 0"},
           {"/KernelSpecification/Language", "Vulkan", "Language: hone cannot run Vulkan"},
           {"/KernelSpecification/KernelFile", "lost.cu", "lost.cu: there is no such file"},
           {"/KernelSpecification/GlobalSize/X", "256 / 5",
            "GlobalSize.X: expected a whole number"},
           {"/KernelSpecification/Arguments/0/Type", "quad",
            "Arguments[0].Type: 'quad' is unknown; valid values: bool"},
           {"/KernelSpecification/Arguments/0/Size", "2**60", "above the limit of 2^48 bytes"},
           {"/KernelSpecification/Arguments/1/FillType", "Script", "hone runs no script"},
           {"/KernelSpecification/Arguments/1/FillType", "BinaryRaw", "DataSource: "},
           {"/KernelSpecification/Arguments/2/FillValue", 3e9, "3000000000 does not fit in i32"},
           {"/KernelSpecification/ReferenceArguments/0/TargetName", "y", "valid names: out, in"},
           {"/Budget",
            {{"Type", "ConfigurationCount"}, {"BudgetValue", 0}},
            "Budget.BudgetValue: it must be above 0"}}) {
    Document file = affine_problem();
    file[Path(key)] = value;
    check_holds(message_of<UsageError>([&] { return Opened(file); }), message);
  }

  const Console console;
  console.write("large.json", std::string(2 << 20, ' '));
  console.write("deep.json", std::string(10'000, '['));
  many.erase(many.begin() + 15, many.end());
  console.write(
      "tied.json",
      Document{{"ConfigurationSpace",
                {{"TuningParameters", many},
                 {"Conditions", {"p0+p1+p2+p3+p4+p5+p6+p7+p8+p9+p10+p11+p12+p13+p14 < 99"}}}}}
          .dump());
  for (const auto& [name, cause] :
       std::map<std::string, std::string>{{"large.json", "limit"},
                                          {"deep.json", "32 deep"},
                                          {"lost.json", "no such file"},
                                          {"tied.json", "too large to count"}}) {
    console.refuses("hone space " + name, cause);
  }
}

}  // namespace
}  // namespace hone::test
