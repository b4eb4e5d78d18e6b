// A large file of tuned configs is parsed once, and not by every process.

#include <filesystem>

#include "runtime/store/parsed_file.hpp"
#include "runtime/store/tuned_json.hpp"
#include "tests/runtime/toy.hpp"

namespace hone::test {
namespace {

TEST_CASE("a launch keeps what it has parsed, which serves only while the text is the same") {
  const TempFolder cache;
  const ScopedVariable variable("HONE_CACHE_DIR", cache.path().c_str());
  Store store;
  for (std::int64_t rows = 1; rows <= 40; ++rows) store.add({rows, 8, false}, "block=16");
  const auto bind = [&] {
    const auto bound = Launcher<Twice<>>({}, store.options()).bind(device(), {3, 8, false});
    return to_string(bound.choice().config.at("block"));
  };

  CHECK(store.found({3, 8, false}) == "exact 16");
  CHECK(!std::filesystem::exists(cache / "parsed"));
  CHECK(bind() == "16");
  const std::string kept = std::filesystem::directory_iterator(cache / "parsed")->path();
  // It is written again only if it has not served.
  const auto long_ago = std::filesystem::last_write_time(kept) - std::chrono::hours(1);
  std::filesystem::last_write_time(kept, long_ago);
  CHECK(bind() == "16");
  CHECK(std::filesystem::last_write_time(kept) == long_ago);

  store.add({3, 8, false}, "block=64");
  CHECK(bind() == "64");
  write_text(kept, replaced(read_text(kept), "block", "blick"));
  CHECK(bind() == "64");
  CHECK(store.warnings.empty());
}

TEST_CASE("what is kept of a file is all that it holds") {
  const TempFolder cache;
  const ScopedVariable variable("HONE_CACHE_DIR", cache.path().c_str());
  const std::string text =
      read_text(HONE_SOURCE_DIR "/tests/runtime/tuned-ranges-v1.json") + std::string(20'000, ' ');
  const auto all_of = [](const detail::TunedFile& file) {
    std::string all = file.path + file.workload + detail::to_line(detail::to_json(file.device));
    for (const auto& entry : file.entries) all += detail::to_line(detail::to_json(entry));
    for (const auto& range : file.ranges) all += detail::to_line(detail::to_json(range));
    return all;
  };
  const detail::ParsedFile parsed("ranges.json", text);
  parsed.keep();
  REQUIRE(files_below(cache.path()).size() == 1);
  CHECK(all_of(*detail::ParsedFile("ranges.json", text).file()) == all_of(*parsed.file()));
}

}  // namespace
}  // namespace hone::test
