// Saving a program's launches, and tuning on them.

#include <filesystem>

#include "dsl/describe/workload.hpp"
#include "examples/transpose.hpp"
#include "runtime/store/capture_file.hpp"
#include "tests/tuner/console.hpp"
#include "tests/tuner/toys.hpp"

namespace hone::test {
namespace {

TEST_SUITE_BEGIN("capture");

/// out = |in| + offset. Its own inputs are all positive, so they let `careful=false` pass.
struct Magnitude {
  static constexpr auto name = "magnitude";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (bool, careful));
  };

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}, {"offset"}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::careful, {true, false}, Default{true});
  }
  static void inputs(const Length&, std::span<float>, std::span<float> in, float&) {
    std::ranges::fill(in, 2.F);
  }
  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in,
                   Scalar<float> offset) {
    plan.launch("magnitude", Threads{p.n}, Block{32}, [&] {
      const Value<float> value = in[global_id()];
      out[global_id()] = (c.careful ? abs(value) : value) + offset;
    });
  }
  static void reference(const Length&, std::span<float> out, std::span<const float> in,
                        float offset) {
    std::ranges::transform(in, out.begin(), [=](float value) { return std::abs(value) + offset; });
  }
};

std::string only_file(const std::string& folder) {
  const auto files = files_below(folder);
  REQUIRE(files.size() == 1);
  return std::filesystem::directory_iterator(folder)->path();
}

/// The floats of the first argument that is read.
std::vector<float> first_input(const std::string& path, const Workload& workload) {
  const detail::CaptureFile file(path);
  const auto slots = detail::argument_slots(workload, file.problem);
  std::vector<std::vector<float>> read;
  read.reserve(slots.size());
  file.read(slots, [&](std::size_t i) {
    return std::as_writable_bytes(std::span(read.emplace_back(slots[i].count)));
  });
  return read.at(0);
}

TEST_CASE("one process captures, another tunes, and the first then has an exact match") {
  const Console console;
  check_holds(console.expect("HONE_CAPTURE=taken row_sums_app"), "sums[0] = 250 (default)");
  const std::string path = only_file(console.folder / "taken");
  const Document tuned =
      console.json("row_sums_tool tune --budget 3 --timeout 60s --capture " + path);
  CHECK(tuned["problem"] == Document{{"rows", 300}, {"cols", 500}});
  CHECK(tuned["verified_on"] == Document{"given"});
  check_holds(console.expect("row_sums_app"), "sums[0] = 250 (exact)");

  console.expect("HONE_CAPTURE=taken hone run gemv --rows 5 --cols 7");
  CHECK(console.json("hone tune gemv --capture taken --budget 1 --timeout 60s")["results"].size() ==
        1);
  console.refuses("hone tune stream --capture taken",
                  "none is of stream; they are of gemv, row_sums");
  console.refuses("hone tune --capture " + path, "row_sums");
  console.refuses("hone tune gemv --rows 5 --capture taken", "a capture has its own problem");
  console.refuses("mkdir none && hone tune --capture none", "none: it holds no capture");
  console.refuses("hone report " + path + " --output " + path, path);
}

TEST_CASE("a config that is wrong on the captured data alone is caught") {
  const TempFolder folder;
  const Launcher<Magnitude> magnitude({}, {.configs = folder / "configs",
                                           .warn = [](const auto&) {},
                                           .capture = {.folder = folder / "taken", .after = 1}});
  Buffer<float> out(device(), 64);
  for (const float value : {0.F, -3.F, 5.F})
    magnitude(stream(), {64}, out, Buffer<float>(stream(), std::vector(64, value)), 0.5F),
        stream().synchronize();
  const std::string path = only_file(folder / "taken");
  CHECK(first_input(path, Magnitude{}) == std::vector(64, -3.F));

  const auto trials_with = [&](std::vector<const char*> words, const std::string& journal) {
    const std::string configs = folder / "configs";
    words.insert(words.end(), {"--timeout", "60s", "--device", device().id().c_str(), "--configs",
                               configs.c_str(), "--journal", journal.c_str()});
    REQUIRE(command_line(int(words.size()), words.data(), {Magnitude{}}) == 0);
    return detail::read_journal(journal).sections.at(0).trials;
  };
  CHECK(std::ranges::count(
            trials_with({"tool", "tune", "magnitude", "--n", "64"}, folder / "own.jsonl"),
            detail::Status::ok, &detail::Trial::status) == 2);
  const auto trials =
      trials_with({"tool", "tune", "--capture", path.c_str()}, folder / "given.jsonl");
  const auto wrong = std::ranges::find(trials, detail::Status::wrong, &detail::Trial::status);
  REQUIRE(wrong != trials.end());
  check_holds(wrong->message, "-2.5");
}

TEST_CASE("a tensor with strides is captured as a dense one") {
  const TempFolder folder;
  example::transpose.configure(
      {.configs = folder / "configs", .warn = [](const auto&) {}, .capture = {folder / "taken"}});
  const Buffer<float> x(stream(), std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  Buffer<float> y(device(), 6);
  example::transpose(stream(), {y, {3, 2}}, {{x, 1}, {2, 3}, {1, 4}});
  stream().synchronize();
  example::transpose.configure({});
  CHECK(first_input(only_file(folder / "taken"), example::transpose) ==
        std::vector<float>{1, 5, 9, 2, 6, 10});
}

TEST_CASE("past the limit of bytes, or with no place to write, the program goes on") {
  const Console console;
  const Finished limited = console.run("HONE_CAPTURE=taken HONE_CAPTURE_BYTES=599999 row_sums_app");
  check_holds(limited.out, "sums[0] = 250");
  check_holds(limited.err,
              "it is not captured: its 600000 bytes and the 0 that taken holds are above the limit "
              "of 599999");
  CHECK(files_below(console.folder / "taken").empty());
  const Finished blocked = console.run("touch file && HONE_CAPTURE=file row_sums_app");
  check_holds(blocked.out, "sums[0] = 250");
  check_holds(blocked.err, "it is not captured");
}

TEST_CASE("the sample of a capture tunes, and a damaged one is refused with the cause") {
  const Console console;
  const std::string whole = read_text(HONE_SOURCE_DIR "/tests/tuner/live/gemv-v1.capture");
  const std::size_t end = whole.find('\n');
  const std::string tune = "hone tune --budget 1 --timeout 60s --capture it";
  const auto refuses = [&](const std::string& text, const std::string& cause) {
    console.write("it", text);
    console.refuses(tune, "it: " + cause);
  };
  console.write("it", "\xEF\xBB\xBF\r\n" + whole.substr(0, end) + "\r" + whole.substr(end));
  CHECK(console.json(tune)["verified_on"] == Document{"given"});

  std::string flipped = whole;
  flipped[end + 9] ^= 1;
  refuses(flipped, "it is damaged: its problem or its data do not have the hash");
  refuses(whole.substr(0, whole.size() - 1), "it is cut short");
  refuses(whole + "\n", "it is damaged: its header tells of");
  refuses(whole.substr(0, 20), "it is no capture");
  refuses("", "it is no capture");
  refuses(replaced(whole, "\"version\": 1", "\"version\": 2"), "");
  refuses(replaced(whole, "\"rows\": 5", "\"rows\": 6"),
          "it holds (a: 35 f32, x: 7 f32), and gemv now reads (a: 42 f32, x: 7 f32)");
  console.refuses("hone tune --capture missing", "missing: cannot be read");
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
