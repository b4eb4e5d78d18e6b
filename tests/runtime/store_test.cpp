// What is saved can be read again, and withdrawn.

#include <cmath>

#include "runtime/store/problem_file.hpp"
#include "runtime/store/tuned_file_cache.hpp"
#include "tests/runtime/spy.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

using detail::TunedEntry;

TunedEntry stored_entry(const Setting& n, const Setting& block = std::int64_t{8}) {
  return {.problem = {{"n", n}},
          .best = {{{"block", block}}, 1, 0, "code"},
          .found = {.date = "2020-02-02"}};
}

struct SavedFile {
  void save(const TunedEntry& entry, detail::TunedFileCache* cache = nullptr) const {
    detail::save_entry(path, "w", info, entry, cache);
  }
  void withdraw(const TunedEntry& entry) const {
    detail::withdraw_entry(path, "w", info, entry, "y[3] is wrong");
  }
  [[nodiscard]] detail::TunedFile read() const { return *detail::read_tuned_file(path); }

  TempFolder folder;
  DeviceInfo info = device_profile("h100");
  std::string path = folder / "configs.json";
};

TEST_CASE("any bytes in a name or a value are found again, and stay apart") {
  const SavedFile file;
  // Latin-1, UTF-8, what stands for a lost byte, what looks like an escape, and malformed UTF-8.
  const std::vector<std::string> texts{"\xE9",         "\xE8",
                                       "\xC3\xA9",     "\xEF\xBF\xBD",
                                       "\xEF\xB7\x90", "\uFDD0e9",
                                       "\\ufdd0e9",    "\xC0\x80",
                                       "\xED\xA0\x80", "\xF4\x90\x80\x80",
                                       "\xE2\x82",     std::string("a\0b", 3)};
  const auto entry_with = [](const std::string& text) {
    TunedEntry entry = stored_entry(text, text);
    entry.problem.set(text, true);
    return entry;
  };
  for (const std::string& text : texts) {
    file.save(entry_with(text));
    detail::add_problems(file.folder / "problems", {{text, entry_with(text).problem}});
  }
  const detail::TunedFile read = file.read();
  const auto problems = detail::read_problems(file.folder / "problems");
  REQUIRE(read.entries.size() == texts.size());
  REQUIRE(problems.size() == texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const TunedEntry wanted = entry_with(texts[i]);
    REQUIRE(read.find(wanted.problem) != nullptr);
    CHECK(read.find(wanted.problem)->best.config == wanted.best.config);
    CHECK(problems[i].workload == texts[i]);
    CHECK(problems[i].problem == wanted.problem);
  }
  check_holds(read_text(file.path), "\"n\": \"\\ufdd0e9\"");
  check_holds(read_text(file.path), "\"n\": \"\xC3\xA9\"");
}

TEST_CASE("a save that could not be read again is refused, and changes nothing") {
  const SavedFile file;
  file.save(stored_entry(1.0));
  const auto before = files_below(file.folder.path());
  const auto refusal = [&](const TunedEntry& entry) {
    return message_of<UsageError>([&] { file.save(entry); });
  };
  check_holds(refusal(stored_entry(NAN)), R"("n" in "problem" must be a number)");
  check_holds(refusal(stored_entry(2.0, INFINITY)), R"("block" in "config" must be a number)");
  TunedEntry entry = stored_entry(2.0);
  entry.best.time_us = NAN;
  check_holds(refusal(entry), "time_us");
  entry = stored_entry(2.0);
  for (int i = 0; i < 1000; ++i) entry.problem.set(std::to_string(i), true);
  check_holds(refusal(entry), "more than 1000 values");
  entry = stored_entry(2.0);
  entry.found.objective.assign(64 << 20, 'x');
  check_holds(refusal(entry), "would pass the limit of 64 MiB");
  CHECK(files_below(file.folder.path()) == before);
}

TEST_CASE("a problem that JSON cannot hold costs the record none of the others") {
  const TempFolder folder;
  const detail::RecordedProblem often{"w", {{"x", 1.5}}, INT64_MAX};
  detail::add_problems(folder / "record", {often, {"w", {{"x", NAN}}}, often});
  const auto problems = detail::read_problems(folder / "record");
  REQUIRE(problems.size() == 1);
  CHECK(problems[0].count == INT64_MAX);
}

TEST_CASE("a withdrawn entry is kept with its reason, until that very result is saved again") {
  const SavedFile file;
  TunedEntry wrong = stored_entry(1.0);
  wrong.best.reference_fingerprint = "reference";
  wrong.found.verified_on = {"given", "wide"};
  file.save(wrong);
  file.save(stored_entry(2.0));
  write_text(file.path, replaced(read_text(file.path), "\"general\"", "\"note\": 7, \"general\""));
  file.withdraw(wrong);
  detail::TunedFile read = file.read();
  CHECK(read.find(wrong.problem) == nullptr);
  REQUIRE(read.withdrawn.size() == 1);
  CHECK(read.withdrawn[0].reason == "y[3] is wrong");
  CHECK(read.withdrawn[0].entry.best.reference_fingerprint == "reference");
  CHECK(read.withdrawn[0].entry.found.verified_on == wrong.found.verified_on);
  CHECK(read.withdrawal_of(wrong) != nullptr);
  const std::string text = read_text(file.path);
  check_holds(text.substr(text.find("\"withdrawn\"")), "\"note\": 7");
  wrong.found.date = "9999-01-01";
  CHECK(read.withdrawal_of(wrong) == nullptr);

  // Another config has been saved for this problem meanwhile.
  file.withdraw(stored_entry(2.0, std::int64_t{16}));
  CHECK(file.read().entries.size() == 1);
  CHECK(file.read().withdrawn.size() == 2);
  file.save(stored_entry(2.0));
  CHECK(file.read().withdrawn.size() == 2);
  file.save(wrong);
  file.save(stored_entry(2.0, std::int64_t{16}));
  CHECK(read_text(file.path).find("withdrawn") == std::string::npos);
}

TEST_CASE("an entry of another folder can be withdrawn where there is no file yet") {
  const SavedFile file;
  file.withdraw(stored_entry(1.0));
  file.withdraw(stored_entry(1.0));
  CHECK(file.read().entries.empty());
  CHECK(file.read().withdrawn.size() == 1);
}

TEST_CASE("a sweep does not parse its own entries again, and still sees those of others") {
  const SavedFile file;
  detail::TunedFileCache cache;
  const auto work_to_save = [&](std::int64_t n) {
    const std::int64_t before = heap_allocations();
    detail::check_can_save(file.path, "w", file.info, &cache);
    file.save(stored_entry(n), &cache);
    return heap_allocations() - before;
  };
  for (std::int64_t n = 0; n < 50; ++n) work_to_save(n);
  // Copying an entry takes one allocation for its problem and one for its config.
  const std::int64_t at_50 = work_to_save(50);
  for (std::int64_t n = 51; n < 100; ++n) work_to_save(n);
  CHECK(work_to_save(100) - at_50 < 50 * 3);
  file.save(stored_entry("of another process"));
  CHECK(work_to_save(101) - at_50 > 50 * 30);
  CHECK(file.read().entries.size() == 103);
}

}  // namespace
}  // namespace hone::test
