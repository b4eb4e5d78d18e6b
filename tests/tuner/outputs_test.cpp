// What commands write, and what they must leave alone.

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "runtime/store/tuned_file.hpp"
#include "tests/tuner/problem_files.hpp"
#include "tuner/exchange/merge.hpp"

namespace hone::test {
namespace {

const std::string samples = HONE_SOURCE_DIR "/tests/released/formats/";

detail::JournalSection sample_section() {
  return detail::read_journal(samples + "journal-v1.jsonl").sections.at(0);
}

detail::Trial numbered_trial(std::int64_t number) {
  detail::Trial trial = sample_section().trials.at(0);
  trial.config.set("number", number);
  return trial;
}

/// The sample's file for gemv, in the folder `configs`.
struct GemvConfigs {
  explicit GemvConfigs(const std::string& configs)
      : path(detail::tuned_file_path(configs, "gemv", sample.device)) {}

  void save(const detail::TunedEntry& entry) const {
    detail::save_entry(path, "gemv", sample.device, entry);
  }
  void withdraw(const detail::TunedEntry& entry) const {
    detail::withdraw_entry(path, "gemv", sample.device, entry, "it is wrong");
  }

  detail::TunedFile sample = *detail::read_tuned_file(samples + "tuned-configs-v1.json");
  std::string path;
};

TEST_CASE("no output replaces a stored file of another kind, or an input") {
  const Console console;
  console.expect(
      fmt::format("cp {0}journal-v1.jsonl j; cp j other; ln -s other link; ln j hard;"
                  "cp {0}bench-v1.csv bench; cp {0}prp-v1.checkpoint state;"
                  "echo 1 1 1.0 >x.tns; hone export j --format t4 --output t4",
                  samples));
  const GemvConfigs configs(console.folder / "tuned_configs");
  configs.save(configs.sample.entries[0]);
  const auto before = files_below(console.folder.path());
  for (const std::string command : {"hone report j", "hone export j --format csv", "hone embed",
                                    "hone run ttm --tensor x.tns --cpu serial"}) {
    for (const std::string& output :
         std::vector<std::string>{"link", "bench", "state", configs.path})
      console.refuses(fmt::format("{} --output {}", command, output), "does not replace");
  }
  console.refuses("hone report j --output t4", "is a file of tuning results");
  console.refuses("hone export j --format csv --output hard", "is one of the files to read");
  console.refuses("hone merge j --output bench", "not a journal");
  for (const auto& [path, text] : before) CHECK(read_text(path) == text);
}

TEST_CASE("an output on stdout is alone there, and follows what the shell has written") {
  const Console console;
  console.write("j", read_text(samples + "journal-v1.jsonl"));
  for (const std::string command :
       {"hone export j --format csv", "hone report j", "hone merge j"}) {
    console.expect(
        fmt::format("rm -f plain; {0} --output plain; {0} --output /dev/stdout | cat "
                    ">piped; echo first >log; {0} --output /dev/stdout >>log",
                    command));
    CHECK(console.read("piped") == console.read("plain"));
    CHECK(console.read("log") == "first\n" + console.read("plain"));
  }
}

TEST_CASE("a command whose stdout is full or closed fails") {
  const Console console;
  console.write("j", read_text(samples + "journal-v1.jsonl"));
  for (const std::string command : {"hone list", "hone --help", "hone merge j --output m --json"}) {
    for (const std::string to : {" >/dev/full", " >&-"}) {
      const Finished finished = console.run(command + to);
      CHECK(finished.status == 1);
      check_holds(finished.err, "writ");
    }
  }
  CHECK(console.run("hone export --json --format " + std::string(10'000, 'x') + " j >/dev/full")
            .status == 2);
}

TEST_CASE("a journal that is merged into, or removed, under its writer loses no later trial") {
  const Console console;
  detail::JournalSection shard = sample_section();
  console.write("shard", detail::journal_text({shard}));
  detail::JournalWriter writer(console.folder / "j", shard.conditions, false);
  writer.add(numbered_trial(1));
  console.expect("hone merge shard --output j");
  writer.add(numbered_trial(2));
  CHECK(console.trials("j").size() == shard.trials.size() + 2);

  Background merges = console.start(
      "bash -c 'for i in $(seq 20); do hone merge shard --output j >/dev/null || exit; done; touch "
      "done'");
  std::int64_t added = 2;
  while (added < 2000 && !std::filesystem::exists(console.folder / "done"))
    writer.add(numbered_trial(++added));
  CHECK(merges.wait() == 0);
  CHECK(console.trials("j").size() == shard.trials.size() + added);

  std::filesystem::remove(console.folder / "j");
  writer.add(numbered_trial(0));
  CHECK(console.trials("j").size() == 1);
}

TEST_CASE("a journal takes no line that could not be read, nor any past its limit") {
  const TempFolder folder;
  const detail::Conditions conditions = sample_section().conditions;
  std::vector<std::string> said;
  detail::JournalWriter needed(folder / "j", conditions, false);
  detail::JournalWriter spare(folder / "j", conditions, true,
                              [&](const std::string& text) { said.push_back(text); });
  const std::string before = read_text(folder / "j");
  detail::Trial trial = numbered_trial(1);
  trial.config.set("scale", NAN);
  spare.add(trial);
  CHECK(read_text(folder / "j") == before);

  std::filesystem::resize_file(folder / "j", detail::max_journal_bytes - 10);
  check_holds(message_of<Error>([&] { needed.add(numbered_trial(2)); }), "limit of 1024 MiB");
  spare.add(numbered_trial(2));
  spare.add(numbered_trial(3));
  CHECK(std::filesystem::file_size(folder / "j") == detail::max_journal_bytes - 10);
  REQUIRE(said.size() == 2);
  check_holds(said[0], "\"scale\"");
  check_holds(said[1], "cannot be resumed");
}

TEST_CASE("a sweep reads each line of its journal once, unless the file is replaced or cut") {
  const Console console;
  const std::string path = console.folder / "j";
  detail::JournalCache cache;
  CHECK(cache.read(path).sections.empty());
  detail::JournalWriter writer(path, sample_section().conditions, false);
  const auto trials = [&] { return cache.read(path).sections.at(0).trials.size(); };
  for (std::size_t count = 1; count <= 3; ++count) {
    writer.add(numbered_trial(static_cast<std::int64_t>(count)));
    CHECK(trials() == count);
  }
  // Damage to the first line, in place, shows only to one who reads that line again.
  console.expect("printf x | dd of=j conv=notrunc");
  writer.add(numbered_trial(4));
  CHECK(trials() == 4);
  console.write("j", console.read("j"));
  check_holds(message_of<UsageError>(trials), "not a journal");

  const std::string whole = detail::journal_text({sample_section()});
  console.write("j", whole);
  CHECK(trials() == 3);
  const std::size_t cut = whole.rfind("\"trial\"");
  std::filesystem::resize_file(path, cut);
  CHECK(trials() == 2);
  console.write("rest", whole.substr(cut));
  console.expect("cat rest >>j");
  CHECK(trials() == 3);
}

TEST_CASE("a tuning does without a default journal that it cannot use, but not a named one") {
  const Console console;
  save_problem(console.folder, affine_problem());
  const std::string tune = "hone tune problem.json --timeout 60s";
  const std::string journal = console.json(tune)["journal"];
  for (const auto& [spoil, warning] :
       std::vector<std::pair<std::string, std::string>>{{"mkdir", "no journal is kept"},
                                                        {"echo notes >", "no journal is kept"},
                                                        {"ln -s /dev/full", "No space left"}}) {
    const Finished finished =
        console.run(fmt::format("rm -r tuned_configs {0}; {1} {0}; {2}", journal, spoil, tune));
    CHECK(finished.status == 0);
    check_holds(finished.err, warning);
    CHECK(files_below(console.folder / "tuned_configs").size() == 1);
  }
  CHECK(console.run(tune + " --journal /dev/full").status == 1);
}

TEST_CASE("a merge brings no withdrawn entry back, in any order, unless it was found later") {
  const TempFolder folder;
  const GemvConfigs old(folder / "old"), mended(folder / "mended"), later(folder / "later");
  detail::TunedEntry entry = old.sample.entries[0];
  old.save(entry);
  mended.withdraw(entry);
  entry.found.date = "9999-01-01";
  later.save(entry);
  const auto merged = [&](const std::string& input, const std::string& output) {
    detail::merge_tuned_folders({folder / input}, folder / output);
    const detail::TunedFile file = *detail::read_tuned_file(GemvConfigs(folder / output).path);
    return fmt::format("{} entries, {} withdrawn", file.entries.size(), file.withdrawn.size());
  };
  CHECK(merged("old", "mended") == "0 entries, 1 withdrawn");
  CHECK(merged("mended", "old") == "0 entries, 1 withdrawn");
  CHECK(read_text(old.path) == read_text(mended.path));
  CHECK(merged("later", "old") == "1 entries, 1 withdrawn");
  CHECK(merged("mended", "later") == "1 entries, 1 withdrawn");
}

TEST_CASE("status lists what no lookup can use, and fails on a file that it cannot read") {
  const Console console;
  const GemvConfigs configs(console.folder / "tuned_configs");
  const std::string command = "hone status gemv --stored-devices";
  const Document installed = console.json(command);
  const auto reasons = [&](const char* state, int status = 0) {
    const Document listed = console.json(command, status)[state];
    return listed.dump();
  };

  // An installed entry is withdrawn by a record in the user's folder.
  const std::string shipped =
      detail::tuned_file_path(HONE_SOURCE_DIR "/tuned_configs", "gemv", configs.sample.device);
  configs.withdraw(detail::read_tuned_file(shipped)->entries.at(0));
  const Document after = console.json(command);
  CHECK(after["withdrawn"].at(0)["reason"] == "it is wrong");
  CHECK(after["current"].get<int>() + after["stale"].size() + 1 ==
        installed["current"].get<int>() + installed["stale"].size());

  detail::TunedEntry entry = configs.sample.entries[0];
  entry.problem = {{"type", "f32"}, {"rows", std::int64_t{7}}, {"cols", std::int64_t{9}}};
  configs.save(entry);
  check_holds(reasons("stale"), "is now written type=f32,rows=7,cols=9,stride=9");
  const std::string renamed = console.folder / "tuned_configs/gemv/copy.json";
  std::filesystem::rename(configs.path, renamed);
  check_holds(reasons("stale"), "its file must be named cuda-nvidia-h100");
  write_text(renamed, "<<<<<<< HEAD\n" + read_text(renamed));
  check_holds(reasons("unreadable", 2), "copy.json: not valid JSON");
}

}  // namespace
}  // namespace hone::test
