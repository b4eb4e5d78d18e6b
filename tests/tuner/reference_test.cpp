// Which config is the reference, what is said of it, and what becomes of an entry that is wrong.

#include <fmt/format.h>
#include <set>

#include "dsl/describe/test_data.hpp"
#include "tests/tuner/problem_files.hpp"

namespace hone::test {
namespace {

const std::string tune_it = "hone tune problem.json --timeout 60s --journal j ";

/// A file with no reference, for a kernel with this body. FAULT=0 is the slowest.
Document save_kernel(const Console& console, const std::string& faults, const std::string& body,
                     const std::function<void(Document& out, Document& in)>& edit = {}) {
  Document file = affine_problem(faults);
  file["KernelSpecification"].erase("ReferenceArguments");
  Document& arguments = file["KernelSpecification"]["Arguments"];
  if (edit) edit(arguments[0], arguments[1]);
  save_problem(
      console.folder, file,
      fmt::format("KERNEL void affine(GLOBAL float* out, GLOBAL const float* in, int n) {{\n"
                  "const int i = THREAD;\n"
                  "for (volatile int s = 0; s < (FAULT == 0 ? 2000 : 0); ++s) {{}}\n{}\n}}",
                  body));
  return file;
}

void start_from_zeros(Document& out, Document&) {
  out.update({{"AccessType", "ReadWrite"}, {"FillType", "Constant"}, {"FillValue", 0}});
}

std::vector<int> wrong_configs(const Console& console) {
  std::set<int> faults;
  for (const detail::Trial& trial : console.trials("j")) {
    if (trial.status == detail::Status::wrong)
      faults.insert(int(std::get<std::int64_t>(trial.config.at("FAULT"))));
  }
  return {faults.begin(), faults.end()};
}

Document stored_file(const Console& console) {
  return Document::parse(console.expect("cat configs/affine/*.json"));
}

TEST_CASE("a default whose outputs are all NaN because the data is stays the reference") {
  const Console console;
  save_kernel(console, "[0, 1]", "out[i] = FAULT == 1 ? 0 : in[i] + in[7];",
              [](Document&, Document& in) {
                in["DataSource"] = "1e308 * 10 - 1e308 * 10 if i == 7 else i";
              });
  const Finished finished = console.run(tune_it);
  check_holds(finished.err, "256 of the 256 outputs are NaN in the reference");
  CHECK(wrong_configs(console) == std::vector{1});
}

TEST_CASE("a default that rightly changes nothing is not deposed by one config that does") {
  const Console console;
  save_kernel(console, "range(3)", "out[i] = FAULT == 2 ? 1 : 2 * out[i];", start_from_zeros);
  check_holds(console.run(tune_it).err, "it changes none of its outputs");
  CHECK(wrong_configs(console) == std::vector{2});
}

TEST_CASE("a default that reads out of bounds gives way only to a config that means the same") {
  const Console console;
  save_kernel(console, "range(3)",
              "out[i] = FAULT == 1 ? 5 : in[i] + (FAULT == 0 || i + 1 < n ? in[i + 1] : 0);");
  const Finished finished = console.run(tune_it + "--configs configs --json");
  check_holds(finished.err, "The reference is the nearest config that runs: FAULT=2,");
  check_holds(console.read("j"), "so it reads out of bounds");
  CHECK(wrong_configs(console) == std::vector{0, 1});
  CHECK(Document::parse(finished.out)["reference_config"]["FAULT"] == 2);
  CHECK(stored_file(console)["entries"][0]["found"]["reference"] == "config");
}

TEST_CASE("a wrong value is traced to the poison, the guards or the kernel") {
  const Console console;
  save_kernel(console, "range(6)", R"(
    if (FAULT == 1) out[i] += in[i];
    else if (FAULT == 2) out[i] = in[i] + 0 * in[i + 1];
    else if (FAULT == 3) out[i] = i == 9 ? sqrt(-in[i]) : in[i];
    else if (FAULT == 4) out[i] = out[i] > in[i] ? out[i] : in[i];
    else out[i] = in[i];)",
              [](Document&, Document& in) { in["DataSource"] = "i + 1"; });
  console.expect(tune_it);
  std::map<std::int64_t, std::string> messages;
  for (const detail::Trial& trial : console.trials("j"))
    messages[std::get<std::int64_t>(trial.config.at("FAULT"))] = trial.message;
  check_holds(messages[1], "reads one of them before writing it");
  check_holds(messages[2], "so it reads out of bounds");
  check_holds(messages[3], "nan, expected 10");
  CHECK(messages[3].ends_with("relative)"));
  // Neither NaN nor zero wins a maximum, so this one takes the final's patterns.
  check_holds(messages[4], "reads one of them before writing it");
  CHECK(messages[5].empty());
}

TEST_CASE("a finalist meets every pattern of guards, although an output is left alone") {
  const Console console;
  save_kernel(console, "range(2)",
              "if (i != 3) out[i] = fmin(-in[i], FAULT == 1 && i + 1 == n ? in[n] : 0);");
  console.expect(tune_it);
  CHECK(wrong_configs(console) == std::vector{1});
}

TEST_CASE("where two configs outvote the default, the user must name the reference") {
  const Console console;
  save_kernel(console, "range(3)", "if (FAULT != 0 || i < 255) out[i] = in[i];");
  const Finished refused = console.run(tune_it + "--configs configs");
  CHECK(refused.status == 1);
  check_holds(refused.err, "out[255] is 255, and the reference does not write it");
  check_holds(refused.err, "--reference-config");
  CHECK(files_below(console.folder / "configs").empty());

  const Finished named = console.run(tune_it + "--configs configs --reference-config FAULT=2");
  check_holds(named.out, "checked against those of FAULT=2,block_size_x=32 (compared: out)");
  // The entry remembers it.
  const Document ran = console.json("hone run problem.json --configs configs --strict");
  CHECK(ran["verified"] == true);
  CHECK(ran["reference_config"]["FAULT"] == 2);
  CHECK(console.json(tune_it + "--configs configs --refresh")["reference"] == "config");
  CHECK(console.run("hone run problem.json --config FAULT=0 --reference-config FAULT=1").status ==
        1);

  console.refuses(tune_it + "--reference-config FAULT=7", "valid values: 0, 1, 2");
  console.refuses(tune_it + "--reference-config FAULT=1 --no-verify", "a reference config is for");
  save_problem(console.folder, affine_problem());
  console.refuses("hone run problem.json --reference-config FAULT=0", "a reference config is for");
}

TEST_CASE("a slice that holds only wrong configs does not outvote a default that others back") {
  const Console console;
  save_kernel(console, "range(4)", "out[i] = FAULT == 1 || FAULT == 2 ? 1 : in[i];");
  CHECK(console.json(tune_it + "--values FAULT=0,1,2")["best"]["config"]["FAULT"] == 0);
}

TEST_CASE("the one config that works is saved, although the search has not come to it") {
  const Console console;
  save_kernel(console, "range(4)", "#if FAULT != 3\n#error not this one\n#endif\nout[i] = 1;");
  const Document tuned = console.json(tune_it + "--budget 1");
  CHECK(tuned["best"]["config"]["FAULT"] == 3);
  CHECK(tuned["saved"].is_string());
}

TEST_CASE("outputs that the tolerance cannot see are counted in a warning") {
  const Console console;
  const auto warnings_with = [&](const std::string& data, const std::string& options = "") {
    save_kernel(console, "[0]", "out[i] = in[i];",
                [&](Document&, Document& in) { in["DataSource"] = data; });
    return console.run(tune_it + options).err;
  };
  check_holds(
      warnings_with("1 if i % 32 == 5 else 1e6"),
      "8 of the 256 elements of 'out' are below its absolute tolerance of 98, such as out[5]");
  check_holds(warnings_with("1e-6", "--tolerance 1e-3"), "256 of the 256 outputs are below");
  CHECK(warnings_with("i - 100.5").find("warning") == std::string::npos);
}

TEST_CASE("zeros do not tighten a default tolerance, and that of f16 allows its least step") {
  std::vector<float> masked(1000);
  masked[7] = 2, masked[900] = -2;
  CHECK(detail::tolerance_for(Type::f32, std::as_bytes(std::span(masked)), {}).absolute == 2e-4);
  const std::vector tiny(1000, f16(4e-6F));
  CHECK(detail::tolerance_for(Type::f16, std::as_bytes(std::span(tiny)), {}).absolute == 0x1p-24);
}

TEST_CASE("a config that is right only on the first run loses the final") {
  const Console console;
  const std::string body = "out[i] = FAULT == 1 ? in[i] : out[i] + in[i];";
  Document file = save_kernel(console, "range(3)", body, start_from_zeros);
  SUBCASE("against the default") {}
  SUBCASE("against a file's reference, which says nothing of a second run") {
    file["KernelSpecification"]["ReferenceArguments"] = {
        {{"TargetName", "out"}, {"FillType", "Generator"}, {"DataSource", "i"}}};
    console.write("problem.json", file.dump());
  }
  const Document tuned = console.json(tune_it);
  CHECK(wrong_configs(console) == std::vector{1});
  check_holds(console.read("j"), "in a second run with no reset, out[");
  CHECK(tuned["failed"]["wrong"] == 1);
  CHECK(tuned["verified_on"] == Document{"generated", "second_run"});
}

TEST_CASE("run checks the guards as a trial does") {
  const Console console;
  save_kernel(console, "range(3)",
              "out[i] = in[i]; if (i == 0 && FAULT > 0) out[n + 700 * (FAULT - 1)] += 1;");
  CHECK(console.json("hone run problem.json")["verified"] == true);
  for (const std::string options : {"FAULT=1", "FAULT=2", "FAULT=1 --no-verify"}) {
    check_holds(console.json("hone run problem.json --config " + options, 1)["error"],
                "it wrote past the end of 'out'");
  }
}

TEST_CASE("an entry that is found wrong is withdrawn, and kept on record") {
  const Console console;
  const auto save_with = [&](const std::string& data) {
    save_kernel(console, "[0, 1]", "out[i] = FAULT == 1 && in[i] < 0 ? 0 : in[i];",
                [&](Document&, Document& in) { in["DataSource"] = data; });
  };
  const std::string run = "hone run problem.json --configs configs ";
  save_with("i");
  REQUIRE(console.json(tune_it + "--configs configs --fix FAULT=1")["best"]["config"]["FAULT"] ==
          1);
  save_with("-i");
  // On other terms than its own, a run says nothing against it.
  CHECK(console.json(run + "--tolerance 0", 1)["match"] == "exact");
  CHECK(console.run(tune_it + "--configs configs --fix FAULT=1 --tolerance 0").status == 1);
  CHECK(stored_file(console)["entries"].size() == 1);

  std::string command;
  SUBCASE("by a refresh") { command = tune_it + "--configs configs --refresh"; }
  SUBCASE("by a refresh on other terms") {
    command = tune_it + "--configs configs --refresh --tolerance 0";
  }
  SUBCASE("by a run") { command = run; }
  SUBCASE("by a tuning that finds nothing else") {
    command = tune_it + "--configs configs --fix FAULT=1";
  }
  const Finished finished = console.run(command);
  CHECK(finished.status == 1);
  check_holds(finished.err, "withdrawn");
  CHECK(console.json(run)["match"] == "default");
  check_holds(stored_file(console)["withdrawn"].dump(), "out[1] is 0, expected -1");
}

TEST_CASE("a change of reference makes an entry stale") {
  const Console console;
  Document file = affine_problem("[0]", "[16, 32]");
  const auto match_after = [&](const std::function<void(Document&)>& edit) {
    save_problem(console.folder, file);
    console.expect(tune_it);
    Document edited = file;
    edit(edited);
    save_problem(console.folder, edited);
    return Document::parse(console.run("hone run problem.json --json").out)["match"];
  };
  const auto own = [](Document& edited) -> Document& {
    return edited["KernelSpecification"]["ReferenceArguments"][0];
  };
  CHECK(match_after([&](Document& edited) { own(edited)["DataSource"] = "1 + i + i"; }) == "exact");
  CHECK(match_after([&](Document& edited) { own(edited)["DataSource"] = "2 * i"; }) == "stale");
  CHECK(match_after([&](Document& edited) { own(edited)["ValidationThreshold"] = 0; }) == "stale");
  const auto drop = [](Document& edited) {
    edited["KernelSpecification"].erase("ReferenceArguments");
  };
  CHECK(match_after(drop) == "stale");
  drop(file);
  CHECK(match_after([](Document& edited) {
          edited["ConfigurationSpace"]["TuningParameters"][1]["Default"] = 16;
        }) == "stale");
}

}  // namespace
}  // namespace hone::test
