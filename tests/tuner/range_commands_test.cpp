// Ranges from the command line, on a real device.

#include "tests/tuner/console.hpp"

namespace hone::test {
namespace {

TEST_CASE("a tuned range serves, and status, refresh, merge and from-device know it") {
  const Console console;
  const std::string tune = "hone tune stream --kernel copy --type f32 --n 100..9000 --kernels 2 ";
  const Document tuned = console.json(tune + "--budget 8 --fix block=64,unroll=1,chunk=1");
  CHECK(tuned["range"]["sizes"][0] == Document{{"name", "n"}, {"low", 100}, {"high", 9000}});
  CHECK(tuned["configs"].size() <= 2);
  const std::string run = "hone run stream --kernel copy --type f32 --n 4321";
  CHECK(console.json(run)["match"] == "range");
  CHECK(console.json(tune + "--skip-tuned")["skipped"] == true);

  const std::string path = tuned["saved"];
  Document file = Document::parse(console.read(path));
  file["ranges"][0]["configs"][0]["fingerprint"] = std::string(32, '0');
  console.write(path, file.dump());
  const auto stale_ranges = [&] {
    const Document stale = console.json("hone status stream")["stale"];
    return std::ranges::count_if(
        stale, [](const Document& own) { return own["problem"]["n"] == "100..9000"; });
  };
  CHECK(stale_ranges() == 1);
  CHECK(console.json(tune + "--refresh")["kept"] == true);
  CHECK(stale_ranges() == 0);

  CHECK(console.json("hone merge tuned_configs --output merged")["added"] == 1);
  CHECK(console.json(run + " --configs merged")["match"] == "range");

  file["device"]["name"] = "Elder";
  console.expect("mkdir -p other/stream");
  console.write("other/stream/elder.json", file.dump());
  const Document moved =
      console.json("hone tune stream --from-device Elder --configs other --budget 3");
  CHECK(moved["ranges"].at(0)["range"] == tuned["range"]);
  CHECK(console.json(run + " --configs other")["match"] == "range");
}

TEST_CASE("--all tunes the declared ranges that its options pick") {
  const Console console;
  const Document all = console.json(
      "hone tune stream --all --kernel copy,dot --type f32 --max-bytes 50000 --kernels 1 --budget "
      "4");
  REQUIRE(all["ranges"].size() == 2);
  CHECK(all["ranges"][1]["problem"]["kernel"] == "dot");
  CHECK(console.json("hone run stream --kernel dot --type f32 --n 2000")["match"] == "range");
}

TEST_CASE("a range that the command cannot tune is refused with its cause") {
  const Console console;
  console.refuses("hone tune gemv --rows 10..x --cols 5", "--rows takes LOW..HIGH");
  console.refuses("hone tune gemv --rows 10..5 --cols 5", "a range goes upwards");
  console.refuses("hone tune gemv --rows 5..10,7 --cols 5", "not both in one list");
  console.refuses("hone tune gemv --rows 5 --cols 5 --kernels 3", "--kernels is for a range");
  console.refuses("hone tune gemv --rows 5..10 --cols 5 --stride 8", "dense, aligned, other");
  console.refuses("hone tune gemv --rows 5..10 --cols 5 --shard 0/2", "with a shard");
  console.refuses("hone tune gemv --rows 5..10 --cols 5 --refresh", "no such range");
  console.refuses("hone tune gemv --all --rows 5", "the workload gives 'rows' its range");
  console.refuses("hone tune tsp --all", "finds no range");
  console.refuses("hone run gemv --rows 5..10", "rows");
}

}  // namespace
}  // namespace hone::test
