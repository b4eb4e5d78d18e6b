// Shards, merging and exporting.

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "tests/support/skip.hpp"
#include "tests/tuner/problem_files.hpp"
#include "tuner/search/recording.hpp"

namespace hone::test {
namespace {

const std::string sample_journal = HONE_SOURCE_DIR "/tests/released/formats/journal-v1.jsonl";

std::multiset<std::string> verdicts(const std::vector<detail::Trial>& trials) {
  std::multiset<std::string> all;
  for (const detail::Trial& trial : trials)
    all.insert(to_string(trial.config) + trial.fingerprint + std::string(to_string(trial.status)));
  return all;
}

TEST_CASE(
    "three shards, merged, hold the trials of one whole run, and a tuning on them holds the "
    "final") {
  const Console console;
  save_problem(console.folder, affine_problem("[0, 4]", "[8, 16, 32, 64]"));
  const std::string tune = "hone tune problem.json --timeout 60s ";
  for (int shard = 0; shard < 3; ++shard) {
    const Document part =
        console.json(fmt::format("{0}--shard {1}/3 --journal part{1}", tune, shard));
    CHECK(part["saved"].is_null());
    CHECK(part["evaluated"] < 8);
  }
  CHECK(console.json("hone merge part0 part1 part2 --output all")["trials"] == 8);
  const std::string merged = console.read("all");
  CHECK(console.json("hone merge part2 all part0 part1 --output all")["added"] == 0);
  CHECK(console.read("all") == merged);

  CHECK(console.json(tune + "--journal whole --configs other")["evaluated"] == 8);
  CHECK(verdicts(console.trials("all")) == verdicts(console.trials("whole")));
  const Document final = console.json(tune + "--journal all");
  CHECK(final["evaluated"] == 0);
  CHECK(final["reused"] == 8);
  CHECK(console.json("hone run problem.json --strict")["verified"] == true);

  CHECK(console.json(tune + "--shard 5/100000 --journal none")["best"].is_null());
  CHECK(console.run(tune + "--shard 3/3").status == 2);
  const Finished refused = console.run("hone merge part0 " + sample_journal + " --output mixed");
  CHECK(refused.status == 2);
  check_holds(refused.err, "different problems");
  check_holds(refused.err, "part0 has affine file=problem.json");
  console.write("kernel.txt", "// Another version.\n" + with_dialect(faulty_source));
  CHECK(console.json(tune + "--shard 5/100000 --journal edited")["evaluated"] == 0);
  check_holds(console.run("hone merge part0 edited --output mixed").err,
              "other input data, source or terms");
  CHECK_FALSE(std::filesystem::exists(console.folder / "mixed"));
}

TEST_CASE(
    "folders of tuned configs are joined, and of two entries for a problem the faster stays") {
  const Console console;
  Document file =
      Document::parse(read_text(HONE_SOURCE_DIR "/tests/released/formats/tuned-configs-v1.json"));
  const auto store = [&](const std::string& folder) {
    std::filesystem::create_directories(console.folder / folder);
    write_text(console.folder / (folder + "/device.json"), file.dump());
  };
  const std::size_t entries = file["entries"].size();
  store("a");
  file["entries"][0]["best"]["time_us"] = 0.125;
  store("b");
  file["device"]["name"] = "Another GPU";
  store("c");
  CHECK(console.json("hone merge a b c --output one")["entries"] == 2 * entries);
  CHECK(console.json("hone merge c b a --output two")["added"] == 2 * entries);
  const auto one = files_below(console.folder / "one");
  REQUIRE(one.size() == 2);
  for (const auto& [path, text] : one) {
    check_holds(text, "\"time_us\": 0.125");
    CHECK(text == read_text(replaced(path, "/one/", "/two/")));
  }
  file["entries"][0]["best"]["time_us"] = 0.0625;
  file["entries"][0]["found"]["reference"] = "none";
  store("unverified");
  CHECK(console.json("hone merge a b unverified --output one")["added"] == 0);
  CHECK(console.run("hone merge a " + sample_journal + " --output one").status == 2);
}

TEST_CASE("each export holds the journal's trials") {
  const Console console;
  const auto trials = detail::read_journal(sample_journal).sections.at(0).trials;
  for (const std::string format : {"t4", "kernel-tuner"}) {
    CHECK(console.json(fmt::format("hone export {} --output out.json --format {}", sample_journal,
                                   format))["trials"] == trials.size());
    const detail::Recording recording = detail::read_recording(console.folder / "out.json");
    for (const detail::Trial& trial : trials) {
      const auto time = recording.time(*recording.space().description().find(trial.config));
      CHECK(1000 * time.value_or(0) == doctest::Approx(trial.time().value_or(0)));
    }
  }
  console.write("j", replaced(read_text(sample_journal), "\"workload\": \"", "\"workload\": \"="));
  const std::string table = console.run("hone export j --format csv").out;
  CHECK(std::ranges::count(table, '\n') == 4);
  check_holds(table, ",'=");
  check_holds(table, ",wrong,,,");
  CHECK(console.run("hone export j --format csv --output ./j").status == 2);
  CHECK(console.run("hone export j --format xml").status == 2);
}

TEST_CASE("the T4 export validates against the published schema" * doctest::test_suite("data")) {
  const char* data = std::getenv("HONE_TEST_DATA");
  if (data == nullptr) skip("HONE_TEST_DATA is not set");
  const Console console;
  console.write("t4.json", console.run("hone export " + sample_journal + " --format t4").out);
  const auto validate = [&] {
    return shell("/usr/bin/python3 -m jsonschema -i " + console.folder / "t4.json" + " " + data +
                 "/t4/T4-results-schema.json")
        .status;
  };
  CHECK(validate() == 0);
  console.write("t4.json", replaced(console.read("t4.json"), "\"correct\"", "\"fine\""));
  CHECK(validate() != 0);
}

}  // namespace
}  // namespace hone::test
