#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "tests/support/fixtures.hpp"
#include "tests/tuner/search/fixtures.hpp"

namespace hone::test {
namespace {

namespace fs = std::filesystem;
using detail::Recording;
using doctest::Contains;

constexpr std::string_view cache = R"({
"device_name": "", "tune_params_keys": ["block", "kind"],
"tune_params": {"block": [128, 32, 64, 256], "kind": ["a\"NaN", "b"]},
"cache": {
"128,b": {"block": 128, "kind": "b", "time": 2.5, "times": [2.4, 2.6], "power": NaN},
"32,b": {"block": 32, "kind": "b", "time": "CompilationFailedConfig"},
"64,a": {"block": 64, "kind": "a\"NaN", "time": 1.25, "rate": -Infinity},
"64,b": {"block": 64, "kind": "b", "time": 1e+20}}
})";

constexpr std::string_view t4 = R"({"schema_version": "1.0.0", "results": [
{"configuration": {"block": 128, "kind": "b"}, "invalidity": "correct", "correctness": 1,
 "times": {}, "measurements": [{"name": "energy", "value": 9}, {"name": "time", "value": 2.5}]},
{"configuration": {"kind": "b", "block": 32}, "invalidity": "compile", "correctness": 0},
{"configuration": {"block": 64, "kind": "a\"NaN"}, "invalidity": "correct", "correctness": 1,
 "times": {"runtimes": [1.0, 1.5]}},
{"configuration": {"block": 64, "kind": "b"}, "invalidity": "correctness", "correctness": 0,
 "measurements": [{"name": "time", "value": 0.1}]}]})";

constexpr std::string_view ktt = R"({"Metadata": {"TimeUnit": "Microseconds"}, "Results": [
{"Configuration": [{"Name": "block", "Value": 128}, {"Name": "kind", "Value": "b"}],
 "KernelName": "k", "Status": "Ok", "TotalDuration": 2.5, "ComputationResults": [{"Duration": 2}]},
{"Configuration": [{"Name": "block", "Value": 32}, {"Name": "kind", "Value": "b"}],
 "KernelName": "k", "Status": "CompilationFailed", "TotalDuration": 0},
{"Configuration": [{"Name": "block", "Value": 64}, {"Name": "kind", "Value": "a\"NaN"}],
 "KernelName": "k", "Status": "Ok", "TotalDuration": 1.25},
{"Configuration": [{"Name": "block", "Value": 64}, {"Name": "kind", "Value": "b"}],
 "Status": "ValidationFailed", "KernelName": "k" , "TotalDuration": 0.1}]})";

constexpr std::string_view described =
    "block=32,kind=b failed; block=64,kind=a\"NaN 1.25; block=64,kind=b failed; "
    "block=128,kind=b 2.5; ";

struct File {
  explicit File(std::string_view text, bool gzipped = false) {
    gzFile file = gzopen(path.c_str(), gzipped ? "wb" : "wbT");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { fs::remove(path); }

  fs::path path =
      fs::temp_directory_path() / ("hone-recording-" + std::to_string(getpid()) + ".json");
};

std::string describe(const Recording& recording) {
  std::string text;
  for (const auto& [config, time] : recording.prior().results) {
    text += to_string(config) + " " + (time ? to_string(*time) : "failed") + "; ";
  }
  return text;
}

Recording read(std::string_view text, bool gzipped = false) {
  return detail::read_recording(File(text, gzipped).path);
}

TEST_CASE("caches, T4 files and KTT's results read alike, however they were saved") {
  for (const std::string_view text : {cache, t4, ktt}) {
    CHECK(describe(read(text)) == described);
    CHECK(describe(read(text, true)) == described);
    CHECK(describe(read("\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"))) == described);
    CHECK(describe(read(replaced(text, "2.5", "\"2.5\""))) == described);
  }
}

TEST_CASE("each T4 measurement has its own unit, or else the file's") {
  const File file(R"({"results": [
    {"configuration": {"x": 1}, "measurements": [{"name": "time", "value": 500, "unit": "us"}]},
    {"configuration": {"x": 2}, "measurements": [{"name": "time", "value": 2, "unit": ""}]},
    {"configuration": {"x": 3}, "objectives": ["wall"], "times": {"runtimes": [1, 3]},
     "measurements": [{"name": "wall", "value": 3e6, "unit": "Nanoseconds"}]}],
    "metadata": {"timeunit": "seconds"}})");
  CHECK(describe(detail::read_recording(file.path)) == "x=1 0.5; x=2 2000; x=3 3; ");
  const detail::RecordedFile whole = detail::read_recorded_file(file.path);
  CHECK(whole.time_unit == "ms");
  CHECK(whole.records[2].runs == std::vector<double>{1000, 3000});
}

TEST_CASE("compile and run times are read in seconds, and a bad one counts as none") {
  const auto seconds_in = [](const std::string& text) {
    const detail::TrialSeconds seconds = read(text).seconds({0});
    return std::pair(std::lround(1e3 * seconds.compile), std::lround(1e3 * seconds.device));
  };
  const std::string cached = R"({"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": 2,
    "compile_time": 500, "verification_time": 10, "times": [1, 3], "benchmark_time": 30}}})";
  CHECK(seconds_in(cached) == std::pair(500L, 40L));
  CHECK(seconds_in(replaced(cached, "benchmark_time", "other")) == std::pair(500L, 14L));
  for (const char* bad : {"-500", "NaN", "null", "\"long\""})
    CHECK(seconds_in(replaced(cached, "500", bad)) == std::pair(0L, 40L));
  const std::string results = R"({"metadata": {"timeunit": "seconds"}, "results": [{"configuration":
    {"x": 1}, "times": {"compilation_time": 2, "validation": 1, "runtimes": [1, 3]}}]})";
  CHECK(seconds_in(results) == std::pair(2000L, 5000L));
  CHECK(seconds_in(replaced(results, "_time", "")) == std::pair(2000L, 5000L));
}

TEST_CASE("a file is ranked by its objective, or a warning says why not") {
  const std::string results = R"({"results": [
    {"configuration": {"x": 1}, "objectives": ["@"], "times": {"runtimes": [1]},
     "measurements": [{"name": "@", "value": 4, "unit": "J"}]},
    {"configuration": {"x": 2}, "objectives": ["@"], "times": {"runtimes": [3]},
     "measurements": [{"name": "@", "value": 2, "unit":"J"}]}]})";
  const std::string cached = R"({"tune_params_keys": ["x"], "objective": "@", "cache": {
    "1": {"x": 1, "time": 1, "@": 4}, "2": {"x": 2, "time": 3, "@": 2}}})";
  const auto ranked = [](const std::string& text, const std::string& objective) {
    std::string warning;
    const auto keep = [&](const std::string& message) { warning = message; };
    const std::string costs =
        describe(detail::read_recording(File(replaced(text, "@", objective)).path, keep));
    return costs + warning;
  };
  for (const std::string& text : {results, cached}) {
    CHECK(ranked(text, "nvml_energy") == "x=1 4; x=2 2; ");
    CHECK(ranked(text, "GFLOP/s") == "x=1 0.25; x=2 0.5; ");
    CHECK(ranked(text, "score").starts_with("x=1 1; x=2 3; "));
    check_holds(ranked(text, "score"), ".json: its objective is score, but the file does not say");
    check_holds(ranked(replaced(text, ": 4", ": -4"), "loss"), "has a value above 0");
  }
  check_holds(ranked(replaced(results, ":\"J", ":\"mJ"), "energy"), "its units differ (J, mJ)");
  check_holds(ranked(replaced(results, "[\"@", "[\"time\", \"@"), "energy"), "by one alone");
}

TEST_CASE("a cache may name its parameters after its records") {
  CHECK(describe(read(R"({"cache": {"1": {"time": 3, "x": 1}}, "tune_params": {"x": [1]}})")) ==
        "x=1 3; ");
}

TEST_CASE("NaN is read wherever it falls in a long file") {
  for (std::size_t padding = 65'470; padding < 65'540; ++padding) {
    const std::string text = R"({"tune_params_keys": ["x"],)" + std::string(padding, ' ') +
                             R"("cache": {"1": {"a": NaN, "b": Infinity, "x": 1, "time": 3}}})";
    CHECK(read(text).best_time() == 3);
  }
}

TEST_CASE("a cache cut at any byte gives its complete records") {
  const std::size_t records = cache.find("\"128,b\"");
  for (std::size_t size = 0; size <= cache.size(); ++size) {
    CAPTURE(size);
    const std::string_view part = cache.substr(0, size);
    const auto complete = size < records ? 0 : std::ranges::count(part.substr(records), '}');
    if (complete == 0) {
      CHECK_THROWS_AS(read(part), UsageError);
    } else {
      CHECK(read(part).space().count() == std::min<std::size_t>(complete, 4));
    }
  }
}

TEST_CASE("a gzipped file that was cut short gives its complete records") {
  std::string text = R"({"tune_params_keys": ["x"], "cache": {)";
  for (int x = 1; x <= 5000; ++x) {
    text += replaced(R"("#": {"x": #, "time": #},)", "#", std::to_string(x));
  }
  const File file(text, true);
  fs::resize_file(file.path, fs::file_size(file.path) / 2);
  const Recording recording = detail::read_recording(file.path);
  const auto count = static_cast<std::uint32_t>(recording.space().count());
  CHECK(count > 2000);
  CHECK(count < 3000);
  CHECK(recording.time({count - 1}) == count);
}

TEST_CASE("a bad file is refused with its name and the cause") {
  const auto message = [](std::string_view text) { return refusal([&] { read(text); }); };
  CHECK(message("") == Contains(".json: expected a Kernel Tuner cache"));
  CHECK(message(R"({"General": {}})") == Contains("expected a Kernel Tuner cache"));
  CHECK(message("[1, 2]") == Contains("expected a Kernel Tuner cache"));
  CHECK(message("block,time\n32,1.5\n") == Contains("not valid JSON"));
  CHECK(message(replaced(cache, "1.25,", "1.25;")) == Contains("line 7"));
  CHECK(message(replaced(cache, "1.25", "\"1,25\"")) == Contains("record 3: the time '1,25'"));
  CHECK(message(replaced(cache, "\"block\": 32,", "")) ==
        Contains("record 2: it has no value for 'block'"));
  CHECK(message(replaced(t4, "\"kind\": \"b\", ", "")) == Contains("{block=32} does not have"));
  CHECK(message(replaced(cache, "\"time\"", "\"ms\"")) ==
        Contains("none of the 4 recorded configs"));
  CHECK(message(replaced(t4, "\"correct\"", "\"ok\"")) == Contains("unknown invalidity 'ok'"));
  CHECK(message(replaced(ktt, "\"Ok", "\"Fine")) == Contains("record 1: unknown Status 'Fine'"));
  CHECK(message(replaced(ktt, "\"k\" ,", "\"j\",")) ==
        Contains("record 4: it is of the kernel 'j'"));
  CHECK(message(replaced(cache, "block", "time")) == Contains("'time' is both a parameter"));
  CHECK(message("<?xml version=\"1.0\"?>") == Contains("it is XML"));
  CHECK(message(R"({"results": []})") == Contains("no configs were recorded"));
  CHECK(message(R"({"results": [3]})") == Contains("record 1: it is not an object"));
  CHECK(message(std::string(100'000, '[')) == Contains("nested"));
  CHECK(message("\xFF\xFE{") == Contains("UTF-16"));
  // A whole header, a stored block of 257 blanks, and then a block of no known type.
  CHECK(message("\x1F\x8B\x08\x01 time \x08\x01\x01\xFE\xFE" + std::string(257, ' ') +
                "\x07 more") == Contains("gzip data is damaged"));
  CHECK(refusal([] { detail::read_recording("no-such.json"); }) ==
        Contains("no-such.json: cannot open"));
  CHECK(refusal([] { detail::read_recording("."); }) == Contains("cannot read"));
}

TEST_CASE("a recording sorts its values, keeps a config's last result and takes a default") {
  const auto x = [](Setting value) { return Settings{{"x", std::move(value)}}; };
  const std::vector<Prior::Result> results = {
      {x(std::int64_t{10}), 1.0}, {x(2.5), 4.0}, {x(std::int64_t{2}), 0.0}, {x(10.0), 2.0}};
  const Recording recording(results);
  CHECK(describe(recording) == "x=2 failed; x=2.5 4; x=10 2; ");
  CHECK(recording.best_time() == 2);
  CHECK(recording.space().description().default_point() == Point{0});
  CHECK(Recording(results, x(2.5)).space().description().default_point() == Point{1});
}

TEST_CASE("a replay counts failures, and scores the best time that it has found") {
  const auto run = detail::replay(read(cache), strategy("auto"), 100, 1);
  REQUIRE(run.configs.size() == 4);
  CHECK(to_string(run.configs[0]) == "block=32,kind=b");
  CHECK(run.progress[0] == 0);
  CHECK(std::ranges::is_sorted(run.progress));
  CHECK(run.fraction_of_optimum == 1);
  CHECK(detail::replay(read(cache), strategy("auto"), 0, 1).configs.empty());
}

TEST_CASE("a replay shows a strategy no time that it did not ask for") {
  const auto run = detail::replay(made_up_recording(), strategy("auto"), 30, 1);
  Prior altered = made_up_results();
  for (auto& [config, time] : altered.results) {
    if (std::ranges::count(run.configs, config) == 0) time = 0.001;
  }
  std::ranges::reverse(altered.results);
  CHECK(detail::replay(Recording(altered.results), strategy("auto"), 30, 1).configs == run.configs);
}

}  // namespace
}  // namespace hone::test
