// Stored ranges: in the lookup, and in their file.

#include "runtime/store/tuned_json.hpp"
#include "tests/runtime/toy.hpp"

namespace hone::test {
namespace {

/// "match block", such as "range 8".
std::string marked_in(Store& store, std::int64_t n) {
  store.latest = Launcher<Marked>({}, store.options()).look_up(device(), {n});
  return std::string(to_string(store.latest.match)) + " " +
         to_string(store.latest.config.at("block"));
}

TEST_CASE("a range comes after a problem's own entry, and ahead of the nearest") {
  Store store;
  store.add_marked(1001, "block=64");
  CHECK(marked_in(store, 1002) == "nearest 64");
  store.add_range({100, 4000}, "block=4,vector=2", "block=8");
  CHECK(marked_in(store, 1001) == "exact 64");
  CHECK(marked_in(store, 1002) == "range 8");
  CHECK(marked_in(store, 998) == "range 4");
  CHECK(marked_in(store, 999) == "range 8");
  CHECK(marked_in(store, 100) == "range 4");
  CHECK(marked_in(store, 4000) == "range 8");
  check_holds(store.latest.note, "n=100..4000");
}

TEST_CASE("outside a range, its nearest edge serves: as nearest, and then as distant") {
  Store store;
  store.add_range({800, 4000}, "block=16", "block=8");
  CHECK(marked_in(store, 700) == "nearest 16");
  CHECK(marked_in(store, 4001) == "nearest 8");
  CHECK(marked_in(store, 400'000) == "distant 8");
  // A block of 16 is not preferred for fewer elements than that.
  CHECK(marked_in(store, 20) == "distant 16");
  CHECK(marked_in(store, 10) == "distant 8");
  CHECK(marked_in(store, 3) == "default 32");
}

TEST_CASE("of two ranges that hold a problem, the narrower serves") {
  Store store;
  store.add_range({1, 100'000}, "block=4", "block=4");
  store.add_range({400, 600}, "block=16", "block=16");
  CHECK(marked_in(store, 500) == "range 16");
  CHECK(marked_in(store, 601) == "range 4");
}

TEST_CASE("a range whose code has changed still serves, with a warning") {
  Store store;
  store.add_range({100, 4000}, "block=4", "block=8", [](detail::TunedRange& tuned) {
    tuned.configs[0].fingerprint = "of older code";
  });
  CHECK(marked_in(store, 500) == "range 4");
  check_holds(store.latest.note, "the generated code");
  Buffer<int> out(device(), 500);
  Launcher<Marked>({}, store.options())(stream(), {500}, out);
  REQUIRE(store.warnings.size() == 1);
  check_holds(store.warnings[0], "--refresh");
}

TEST_CASE("a withdrawn config of a range is passed over, for the next of its leaf") {
  Store store;
  store.add_range({100, 4000}, "block=4", "block=8", [](detail::TunedRange& tuned) {
    tuned.withdrawn = {{tuned.configs[0], "it is wrong"}};
  });
  CHECK(marked_in(store, 500) == "range 8");
  CHECK(marked_in(store, 90) == "nearest 8");
}

TEST_CASE("strict mode does not take a range") {
  Store store;
  store.add_range({100, 4000}, "block=4", "block=8");
  LaunchOptions options = store.options();
  options.strict = true;
  Buffer<int> out(device(), 500);
  check_holds(message_of<NotTuned>([&] { Launcher<Marked>({}, options)(stream(), {500}, out); }),
              "the best is 'range'");
}

TEST_CASE("a damaged range is named with its cause, and one that an editor saved reads the same") {
  Store store;
  store.add_range({100, 4000}, "block=4", "block=8");
  const std::string path = store.marked_file();
  const std::string good = read_text(path);
  write_text(path, "\xEF\xBB\xBF" +
                       replaced(replaced(replaced(good, "[0, 1]", "[0.0, 1.0]"), "\n", "\r\n"),
                                "n < ", " n\\t<"));
  CHECK(marked_in(store, 500) == "range 4");
  write_text(path, replaced(good, "n < 1000", "n * ceil ( n / 100 ) / n < 6"));
  CHECK(marked_in(store, 500) == "range 4");
  CHECK(marked_in(store, 501) == "range 8");
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"n < ", "m < ", "'m' is not one of its sizes, n"},
           {"n < ", "n > ", "expected a test like"},
           {"n < 1000", "n % 0 == 0", "expected a test like"},
           {"n < ", "ceil(n/0) < ", "expected a factor like 'ceil(a/64)', found 'ceil(n/0)'"},
           {"n < ", "ceil(n/8)* < ", "'' is not one of its sizes"},
           {"n < ", "ceil(n/8 < ", "expected a factor like"},
           {"n < ", "floor(n/8) < ", "expected a factor like"},
           {"n < ", "ceil(m/8) < ", "'m' is not one of its sizes, n"},
           {"[1]", "[2]", "positions among its 2 configs"},
           {"[1]", "[]", "positions among its 2 configs"},
           {"\"high\": 4000", "\"high\": 4", "the bounds of 'n'"}}) {
    write_text(path, replaced(good, from, to));
    store.warnings.clear();
    CHECK(marked_in(store, 500) == "default 32");
    REQUIRE(store.warnings.size() == 1);
    check_holds(store.warnings[0], cause);
  }
}

TEST_CASE("the sample of a stored range opens whole, and selects as its tree says") {
  const auto file = detail::read_tuned_file(HONE_SOURCE_DIR "/tests/runtime/tuned-ranges-v1.json");
  const detail::TunedRange& tuned = file->ranges.at(0);
  CHECK(tuned.range.sizes ==
        std::vector<SizeRange::Bounds>{{"rows", 2, 100'000}, {"cols", 8, 4096, 2}});
  CHECK(tuned.range.max_bytes == 400'000'000);
  CHECK(tuned.held_out->worst == 0.9);
  const auto leaf = [&](std::int64_t rows, std::int64_t cols) {
    return tuned.selector.nodes[tuned.selector.select(std::array{rows, cols})].configs;
  };
  CHECK(leaf(100, 4000) == std::vector{0});
  CHECK(leaf(5000, 64) == std::vector{1, 0});
  CHECK(leaf(5056, 64) == std::vector{1, 0});
  CHECK(leaf(5057, 64) == std::vector{0});
  CHECK(detail::to_json(tuned)["selector"]["else"]["then"]["if"] ==
        "ceil(rows/64)*ceil(cols/8) < 633");
  CHECK(leaf(5000, 66) == std::vector{0});
}

TEST_CASE("saving a range into a release's file keeps every entry as it was written") {
  const TempFolder folder;
  const std::string released =
      read_text(HONE_SOURCE_DIR "/tests/released/formats/tuned-configs-v1.json");
  const auto sample =
      detail::read_tuned_file(HONE_SOURCE_DIR "/tests/runtime/tuned-ranges-v1.json");
  const std::string path = folder / "file.json";
  write_text(path, released);
  for (int i = 0; i < 2; ++i) detail::save_range(path, "gemv", sample->device, sample->ranges[0]);
  const detail::Json now = detail::parse_json(read_text(path));
  CHECK(now["entries"] == detail::parse_json(released)["entries"]);
  CHECK(now["version"] == 1);
  CHECK(now["ranges"].size() == 1);

  detail::save_entry(path, "gemv", sample->device, {.problem = {{"rows", 1}}});
  CHECK(detail::parse_json(read_text(path))["ranges"] == now["ranges"]);
}

}  // namespace
}  // namespace hone::test
