// The parts of the report that say why a config wins.

#include "runtime/compile/nvrtc.hpp"
#include "tests/tuner/research/pages.hpp"
#include "tuner/research/bottleneck.hpp"

namespace hone::test {
namespace {

/// Those of a kernel that streams the known search's 120 MB, with some changed.
Settings counters_with(const Settings& changed) {
  Settings all{
      {"dram_pct", 88.0},        {"dram_bytes", 120e6},       {"l2_pct", 60.0},
      {"l1_pct", 20.0},          {"issue_pct", 9.0},          {"achieved_occupancy_pct", 70.0},
      {"bank_conflicts", 10.0},  {"shared_wavefronts", 20.0}, {"load_requests", 2.3e5},
      {"load_sectors", 3.7e6},   {"local_bytes", 0.0},        {"stall_memory_pct", 80.0},
      {"stall_barrier_pct", 0.0}};
  for (const auto& [name, value] : changed) all.set(name, value);
  return all;
}

const Settings conflicting{{"dram_pct", 7.0},
                           {"l2_pct", 9.0},
                           {"l1_pct", 97.0},
                           {"bank_conflicts", 31e6},
                           {"shared_wavefronts", 32e6}};

TEST_CASE("the counters name what bounds a config") {
  const research::Tuning tuning{.work = {.bytes = 120e6}};
  const auto found = [&](const Settings& changed) {
    return bottleneck_of(tuning, {.time_us = 50, .metrics = counters_with(changed)});
  };
  CHECK(found({}).sentence == "It is bound by memory, at 88% of the peak.");
  CHECK(found({{"dram_pct", 79.0}, {"l2_pct", 81.0}}).cause == "memory");
  CHECK(found({{"dram_pct", 30.0}, {"l2_pct", 81.0}}).cause == "the L2 cache");
  CHECK(found(conflicting).cause == "bank conflicts");
  CHECK(found({{"dram_pct", 30.0}, {"load_sectors", 30e6}, {"load_requests", 9.4e5}}).cause ==
        "uncoalesced access");
  CHECK(found({{"dram_pct", 30.0}, {"local_bytes", 9e9}}).cause == "spills");
  // A few spills do not bound what keeps the tensor cores busy.
  CHECK(found({{"dram_pct", 30.0}, {"tensor_pct", 91.0}, {"local_bytes", 1e8}}).cause ==
        "the tensor cores");
  check_holds(
      found({{"dram_pct", 30.0},
             {"l2_pct", 20.0},
             {"stall_memory_pct", 9.0},
             {"stall_barrier_pct", 55.0}})
          .sentence,
      "no unit is over 30% busy, occupancy is 70%, and warps wait at barriers 55% of the time");
}

TEST_CASE("a peer needs a name, a unit and one problem") {
  const Console console;
  detail::JournalSection other = known_search();
  other.id = "other";
  other.conditions.problem = {{"n", 6L}};
  console.write("two.jsonl", detail::journal_text({known_search(), other}));
  for (const std::string peer : {"cuBLAS=182", "182us", "=1us", "a=0us", "a=us"})
    console.refuses("hone report two.jsonl --peer " + peer, "--peer: expected NAME=TIME");
  console.refuses("hone report two.jsonl --peer a=1ms", "choose its tuning with --tuning");
  console.expect("hone report two.jsonl --peer a=1ms --tuning other");
}

TEST_SUITE_BEGIN("browser");

TEST_CASE("the winner stands beside its rivals, with what bounds each, under a roof and a peer") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection search = known_search();
  search.finals[0].results[0].metrics = counters_with(
      {{"dram_pct", 3.0}, {"load_sectors", 30e6}, {"load_requests", 9.4e5}, {"dram_bytes", 800e6}});
  search.finals[0].results[1].metrics = counters_with({});
  search.trials[18].metrics = counters_with(conflicting);
  console.write("journal.jsonl", detail::journal_text({search}));
  const Document bound =
      console.json("hone report journal.jsonl --peer '<b>theirs=0.1ms'")["tunings"][0]["bound"];
  browser.open(console.folder / "report.html");

  CHECK(bound["cause"] == "memory");
  CHECK(browser.texts("#why .verdict") == Texts{bound["sentence"]});
  CHECK(browser.texts("#why thead th") == Texts{"", "winner", "default", "algorithm=plain"});
  CHECK(browser.texts("#why .causes td") ==
        Texts{"memory", "uncoalesced access", "bank conflicts"});
  const Texts counters = browser.texts("#why .counter th");
  REQUIRE(counters.size() == 8);
  CHECK(Texts(counters.begin(), counters.begin() + 2) == Texts{"dram_pct", "l1_pct"});
  CHECK(std::ranges::count(counters, "issue_pct") == 0);
  CHECK(trial_column(browser, "l1_pct").at(6) == "97%");

  // 8e8 operations in 80 µs, under a roof of 3 TB/s times 6.67 operations a byte.
  CHECK(browser.texts("#roofline .winner title") ==
        Texts{"winner: 10 Top/s at 6.67 operations per byte"});
  check_holds(browser.texts("#roofline .rival title").back(), "default: 400 Gop/s at 1 operations");
  check_holds(browser.texts("#roofline")[0],
              "reaches 50% of the roof above it, which is that of memory");
  CHECK(browser.texts(".mark.peer text") == Texts(3, "<b>theirs"));
  CHECK(browser.texts(".card strong").at(2) == "1.25×");
  check_quiet(browser);
}

TEST_CASE("the page has the front, and says what was throttled") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection search = known_search();
  detail::FinalRecord& final = search.finals[0];
  final.results[1].metrics = {{"energy_j", 0.05}, {"power_w", 625.0}, {"throttled", 1.0}};
  final.results.emplace_back(search.trials[15]).metrics = {{"energy_j", 0.04}, {"power_w", 320.0}};
  final.axes = {{"time_us"}, {"energy_j"}};
  final.front = {final.winner, search.trials[15].config};
  browser.open(page_of(console, {search}));
  CHECK(browser.texts("#energy strong") == Texts{"50 mJ"});
  CHECK(browser.texts("#front th") == Texts{"time_us", "energy_j", "tile"});
  CHECK(browser.texts("#front td") ==
        Texts{"80.00 µs", "50 mJ", "10", "125.0 µs (+56.3%)", "40 mJ (-20.0%)", "8"});
  CHECK(browser.texts("#front circle").size() == 2);
  check_holds(browser.texts("#why")[0], "held its clock down");
  check_holds(browser.texts("#why")[0], "It reaches 50% of the peak of memory");
  check_quiet(browser);
}

TEST_CASE("a few very slow configs do not make a parameter matter") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection search = known_search();
  search.trials.clear();
  search.finals.clear();
  for (std::int64_t i = 0; i < 16; ++i) {
    const std::int64_t swap = i % 2, tile = i / 2 % 2, stages = i / 4 % 2, pad = i / 8;
    const double time =
        100 * (1 + 0.05 * double(swap)) * (1 + 0.28 * double(tile)) * (1 + 0.27 * double(stages));
    search.trials.push_back(
        {.config = {{"swap", swap}, {"pad", pad}, {"tile", tile}, {"stages", stages}},
         .timing = {.median_us = swap == 1 && pad == 1 ? 50 * time : time}});
  }
  browser.open(page_of(console, {search}));
  CHECK(browser.texts(".effect b") == Texts{"tile", "stages", "swap", "pad"});
  CHECK(browser.texts(".effect .row .faint") == Texts{"+28%", "+27%", "+5%", "+0%"});
  CHECK(browser.evaluate(
            "[...document.querySelectorAll('#heat select')].map((menu) => menu.value)") ==
        Document{"tile", "stages"});
  check_quiet(browser);
}

TEST_CASE("the page has the PTX of each of the winner's kernels, or why not") {
  Browser& browser = shared_browser();
  const Console console;
  detail::JournalSection search = known_search();
  search.finals[0].set_kernels(
      {{"first", "extern \"C\" __global__ void first() {}"},
       {"second", "extern \"C\" __global__ void NAME() {}", {"-DNAME=second"}}});
  console.write("journal.jsonl", detail::journal_text({search}));
  console.expect("HONE_NVRTC=/none/libnvrtc.so hone report journal.jsonl");
  browser.open(console.folder / "report.html");
  check_holds(browser.texts("#ptx").at(0), "NVRTC was not found");
  if (detail::nvrtc_version(90).empty()) return;
  browser.open(page_of(console, {search}));
  for (const char* part : {".target sm_90", ".entry first", ".entry second"})
    check_holds(browser.texts("#ptx pre").at(0), part);
  check_quiet(browser);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
