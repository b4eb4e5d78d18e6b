// hone report, and its page in a browser.

#include <filesystem>

#include "support/environment.hpp"
#include "tests/support/skip.hpp"
#include "tests/tuner/research/pages.hpp"

namespace hone::test {
namespace {

constexpr auto small_cache =
    R"({"device_name": "A100", "kernel_name": "conv", "problem_size": [8, 9],
  "tune_params_keys": ["x"], "cache": {
  "1": {"x": 1, "time": 2.5, "times": [2.4, 2.5, 2.6]},
  "2": {"x": 2, "time": "CompilationFailedConfig"},
  "4": {"x": 4, "time": 1.25},)";

TEST_CASE("report joins the parts of one search, and reads a cache that was cut short") {
  const Console console;
  detail::JournalSection first = known_search(), second = known_search();
  first.trials.resize(15);
  first.finals.clear();
  second.trials.erase(second.trials.begin(), second.trials.begin() + 10);
  console.write("a.jsonl", detail::journal_text({first}));
  console.write("b.jsonl", detail::journal_text({second}));
  console.write("cache.json", small_cache);
  const Document tunings = console.json("hone report a.jsonl cache.json b.jsonl")["tunings"];
  REQUIRE(tunings.size() == 2);
  CHECK(tunings[0]["trials"] == 24);
  CHECK(tunings[0]["best"]["time_us"] == 80);
  CHECK(tunings[1]["device"] == "A100");
  CHECK(tunings[1]["best"] == Document{{"config", {{"x", 4}}}, {"time_us", 1250}});
  CHECK(console.read("report.html").starts_with("<!doctype html>"));
}

TEST_CASE("report takes KTT's unit and failures, and a T4 file's objective") {
  const Console console;
  console.write("ktt.json",
                R"({"Metadata": {"Device": "T4", "TimeUnit": "Nanoseconds"}, "Results": [
    {"KernelName": "k", "Configuration": [{"Name": "x", "Value": 1}], "Status": "Ok", "TotalDuration": 7000},
    {"KernelName": "k", "Configuration": [{"Name": "x", "Value": 2}], "Status": "ValidationFailed", "TotalDuration": 5}]})");
  console.write("t4.json", R"({"results": [
    {"configuration": {"x": 1}, "objectives": ["energy"], "measurements":
      [{"name": "time", "value": 1, "unit": "s"}, {"name": "energy", "value": 9}]},
    {"configuration": {"x": 2}, "objectives": ["energy"], "measurements":
      [{"name": "time", "value": 2, "unit": "s"}, {"name": "energy", "value": 8}]}]})");
  const Document tunings = console.json("hone report ktt.json t4.json")["tunings"];
  CHECK(tunings[0] == Document{{"workload", "k"},
                               {"device", "T4"},
                               {"trials", 2},
                               {"best", {{"config", {{"x", 1}}}, {"time_us", 7}}}});
  CHECK(tunings[1]["best"] == Document{{"config", {{"x", 2}}}, {"time_us", 2e6}});
  check_holds(console.read("report.html"), R"("wrong","ValidationFailed")");
}

TEST_CASE("report names a file that it cannot use, and overwrites no input") {
  const Console console;
  console.write("cache.json", small_cache);
  console.write("empty.jsonl", detail::journal_text({}));
  console.write("notes.txt", "hello there\n");
  console.refuses("hone report missing.jsonl", "missing.jsonl");
  console.refuses("hone report empty.jsonl", "empty.jsonl: holds no trial");
  console.refuses("hone report cache.json notes.txt", "notes.txt: it is not valid JSON");
  console.refuses("hone report cache.json --output ./cache.json", "is one of the files to read");
  CHECK(console.read("cache.json") == small_cache);
  CHECK_FALSE(std::filesystem::exists(console.folder / "report.html"));
}

TEST_CASE("report reads real caches and T4 files" * doctest::test_suite("real_files")) {
  const std::string data = detail::environment("HONE_TEST_DATA");
  if (data.empty()) skip("HONE_TEST_DATA is not set");
  const Document tunings =
      Console().json("hone report " + data + "/spaces/convolution_milo_A100.json.gz " + data +
                     "/t4/convolution_milo_A100_T4.json.gz")["tunings"];
  // The two files record one search.
  CHECK(tunings[0]["trials"] == 4362);
  CHECK(tunings[1]["trials"] == 4362);
  CHECK(tunings[0]["best"] == tunings[1]["best"]);
}

TEST_SUITE_BEGIN("browser");

TEST_CASE("the harness notices an error and a request") {
  Browser& browser = shared_browser();
  const Console console;
  console.write("bad.html", "<img src='missing.png'><script>undefined.x</script>");
  browser.open(console.folder / "bad.html");
  CHECK_FALSE(browser.complaints.empty());
  CHECK(browser.requests == Texts{"file://" + console.folder / "missing.png"});
}

TEST_CASE("a kernel that uses tensor cores is held against their peak") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection search = known_search();
  detail::FinalRecord& final = search.finals.back();
  final.source += "wgmma.mma_async.sync.aligned";
  final.peaks.tensor_per_second = 10 * final.peaks.f32_per_second;
  browser.open(page_of(console, {search}));
  check_holds(browser.texts("#arithmetic").at(0), "tensor cores");
  CHECK(browser.texts("#arithmetic strong") == Texts{"2% of peak"});
}

TEST_CASE("a range's page shows where each config serves, and what is lost") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection section{.id = "range", .conditions = known_search().conditions};
  const auto file = detail::read_tuned_file(HONE_SOURCE_DIR "/tests/runtime/tuned-ranges-v1.json");
  section.ranges = {
      {file->ranges.at(0), {{{100, 4000}, 0, 10, 8}, {{5000, 64}, 1, 5, 5}, {{9, 8}, 0, {}, 5}}}};
  browser.open(page_of(console, {section}));
  CHECK(browser.texts(".card strong") == Texts{"2", "0.970", "0.900"});
  CHECK(browser.texts("#map .region title") == Texts{"config 0", "config 1"});
  CHECK(browser.texts("#losses .problem title") ==
        Texts{"rows=100 cols=4000: config 0, 0.800 of the best",
              "rows=5000 cols=64: config 1, 1.000 of the best"});
  browser.choose("#map select[aria-label=alignment]", "odd sizes");
  CHECK(browser.texts("#map .region title") == Texts{"config 0"});
  check_quiet(browser);
}

TEST_CASE("the page shows what the journal holds") {
  Browser& browser = shared_browser();
  const Console console;
  browser.open(page_of(console, {known_search()}));
  CHECK(browser.texts(".card strong") ==
        Texts{"80.00 µs", "25.0×", "50% of peak", "20% of peak", "24"});
  CHECK(browser.texts("#winner .changed") == Texts{"tile=10", "algorithm=tiled"});
  check_holds(browser.texts("#winner")[0],
              "registers: 26 · shared memory: 2 KiB · spills: 0 B · occupancy: 75%");
  check_holds(browser.texts("#progress")[0], "at the best at try 22");
  check_holds(browser.texts("#distribution")[0], "3 of 21 configs are within 5%");
  CHECK(browser.texts(".effect b") == Texts{"tile", "algorithm", "pad"});
  CHECK(browser.texts(".effect:first-child .values span") ==
        Texts{"1", "1.000 ms", "2", "500.0 µs", "8", "125.0 µs", "10", "100.0 µs"});
  CHECK(browser.texts("#variants thead th") == Texts{"", "plain", "tiled"});
  CHECK(browser.texts("#variants td b") == Texts{"200.0 µs", "100.0 µs"});
  CHECK(browser.texts("#final thead th") == Texts{"", "winner", "default"});
  CHECK(browser.texts("#failures summary") ==
        Texts{"3 × compile k.cu(0): error: too much shared data"});
  check_holds(browser.texts("#failures")[0], "All have tile=8, algorithm=plain.");
  CHECK(browser.texts("#source pre") == Texts{"float kernel;"});
  browser.choose("#resources select", "occupancy");
  CHECK(browser.texts("#resources svg[aria-label=occupancy] .dots").size() == 1);

  const auto background = [&] {
    return browser.evaluate("getComputedStyle(document.body).backgroundColor");
  };
  for (const std::string scheme : {"dark", "light"}) {
    const Document feature{{"name", "prefers-color-scheme"}, {"value", scheme}};
    browser.call("Emulation.setEmulatedMedia", {{"features", Document::array({feature})}});
    browser.open(console.folder / "page.html");
    CHECK(background() == (scheme == "dark" ? "rgb(15, 19, 25)" : "rgb(245, 246, 248)"));
  }
  browser.click("#theme");
  CHECK(background() == "rgb(15, 19, 25)");
  check_quiet(browser);
}

TEST_CASE("the table sorts and filters, and the heat map leads to it") {
  Browser& browser = shared_browser();
  const Console console;
  browser.open(page_of(console, {known_search()}));
  CHECK(trial_column(browser, "time").front() == "100.0 µs");
  browser.click("#trials th button", "time");
  CHECK(trial_column(browser, "time").front() == "2.002 ms");
  CHECK(trial_column(browser, "status").back() == "compile");
  browser.click("#trials th button", "tile");
  browser.type("#trials input", "pad = 1, TILED");
  CHECK(trial_column(browser, "tile") == Texts{"1", "2", "8", "10"});
  browser.type("#trials input", "time<102 tile>=9");
  CHECK(trial_column(browser, "pad") == Texts{"0", "1"});

  CHECK(browser.texts(".heat td") ==
        Texts{"20.0", "10.0", "10.0", "5.00", "×", "1.25", "2.00", "1.00"});
  browser.choose("#heat [aria-label=rows]", "pad");
  CHECK(browser.texts(".heat td") == Texts{"2.00", "1.00", "2.01", "1.01", "2.02", "1.02"});
  browser.click(".heat button", "2.01");
  CHECK(trial_column(browser, "try") == Texts{"2", "8", "14", "20"});
  check_quiet(browser);
}

TEST_CASE("a name or a log that holds markup stays text, and so does a formula in the CSV") {
  Browser& browser = shared_browser();
  const Console console;
  const std::string attack =
      "</script><!--<script>window.hit=1</script><img src=x onerror='window.hit=1'>\"";
  detail::JournalSection section = known_search();
  section.conditions.workload = section.conditions.device.name = section.finals[0].source = attack;
  section.conditions.problem = {{attack, attack}};
  for (detail::Trial& trial : section.trials) {
    trial.config.set(attack, trial.config.at("pad") == Setting(0L) ? "=1+1" : attack);
    trial.config.set("__proto__", "constructor");
    trial.message = attack;
  }
  browser.open(page_of(console, {section}));
  CHECK(browser.evaluate("[window.hit, document.scripts.length, document.images.length]") ==
        Document{nullptr, 2, 0});
  CHECK(browser.texts("pre") == Texts{attack, attack});
  CHECK(browser.texts("h1")[0].starts_with(attack));
  browser.choose("#heat [aria-label=columns]", attack);
  browser.click(".heat button", "1.01");
  CHECK(trial_column(browser, attack) == Texts(4, attack));
  browser.type("#trials input", "try=22");
  check_holds(browser.download("#save"),
              "\r\n22,100,0.5,ok,0,10,tiled,'=1+1,constructor,26,2048,0,75,\r\n");
  check_quiet(browser);
}

TEST_CASE("20,000 trials open, and only a page of them is in the document") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection section = known_search(2500);
  std::uint64_t draws = 0;
  for (detail::Trial& trial : section.trials) {
    trial.timing.median_us *= 1 + double(random_bits(0, draws++) % 1000) / 1000;
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g"})
      trial.config.set(name, std::int64_t(random_bits(0, draws++) % 8));
  }
  MESSAGE("20,000 trials opened in ", browser.open(page_of(console, {section})), " s");
  CHECK(browser.evaluate("document.querySelectorAll('*').length") < 3000);
  browser.click("#trials th button", "try");
  browser.click("#trials button", "Next");
  CHECK(browser.texts("#trials [role=status]") == Texts{"26 to 50 of 20,000"});
  CHECK(trial_column(browser, "try").front() == "26");
  check_quiet(browser);
}

TEST_CASE("several tunings share a page: a real one, a cache, and ones with little to show") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection failed = known_search(), single = known_search();
  std::erase_if(failed.trials, [](const detail::Trial& trial) { return trial.time().has_value(); });
  single.id = "single";
  single.trials.resize(1);
  failed.finals = single.finals = {};
  console.write("made.jsonl", detail::journal_text({failed, single}));
  console.write("cache.json", small_cache);
  console.expect(
      "research_tool tune columns --n 512 --journal real.jsonl --timeout 60s &&"
      "hone report real.jsonl cache.json made.jsonl");
  browser.open(console.folder / "report.html");
  check_holds(browser.texts("#source pre").at(0), "columns_kernel");
  check_holds(browser.texts("#bandwidth").at(0), "of peak");
  browser.click("#overview tr:nth-child(2) button");
  CHECK(trial_column(browser, "time") == Texts{"1.250 ms", "2.500 ms", ""});
  CHECK(trial_column(browser, "status").back() == "compile");
  browser.click("#overview tr:nth-child(3) button");
  CHECK(browser.texts(".card strong") == Texts{"none", "3"});
  browser.click("#overview tr:nth-child(4) button");
  CHECK(browser.texts("#time strong") == Texts{"2.000 ms"});
  check_quiet(browser);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
