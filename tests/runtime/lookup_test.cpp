// The matches, and the files that they come from.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/store/problem_file.hpp"
#include "support/file_lock.hpp"
#include "tests/runtime/toy.hpp"

namespace hone::test {
namespace {

TEST_CASE("a lookup prefers exact to nearest to another device to the default") {
  Store store;
  CHECK(store.found({100, 100}) == "default 32");
  DeviceInfo sibling = device().info();
  sibling.compute_units *= 2;
  store.add({100, 100}, "block=8", "", {}, sibling);
  CHECK(store.found({100, 100}) == "other-device 8");
  store.add({150, 80}, "block=16");
  CHECK(store.found({100, 100}) == "nearest 16");
  check_holds(store.latest.note, "rows=150,cols=80");
  store.add({100, 100}, "block=64");
  CHECK(store.found({100, 100}) == "exact 64");
}

TEST_CASE("nearest compares each dimension on a log scale, within a bound") {
  Store store;
  store.add({4000, 4000}, "block=8");
  CHECK(store.found({16, 1'000'000}) == "distant 8");
  store.add({10, 2'000'000}, "block=16");
  store.add({100, 1'000'000}, "block=64");
  CHECK(store.found({16, 1'000'000}) == "nearest 16");
  CHECK(store.found({1000, 9000}) == "nearest 8");
}

TEST_CASE("nearest never crosses a type or a direction") {
  Store store;
  store.add({100, 100}, "block=8");
  CHECK(store.found<double>({100, 100}) == "default 32");
  CHECK(store.found({100, 100, true}) == "default 32");
}

TEST_CASE("a winner serves a neighbour only if it bakes nothing in and its constraints hold") {
  Store store;
  store.add({100, 100}, "block=8,baked=true", "block=16");
  store.add({9000, 9000}, "block=64,vector=2", "block=128");
  CHECK(store.found({100, 100}) == "exact 8");
  CHECK(store.found({100, 102}) == "nearest 16");
  CHECK(store.found({9000, 9002}) == "nearest 64");
  CHECK(store.found({9001, 9001}) == "nearest 128");
}

TEST_CASE("a withdrawn general config is taken from its entry, and the winner stays") {
  Store store;
  store.add({100, 100}, "block=8,baked=true", "block=16");
  const detail::TunedEntry entry = detail::read_tuned_file(store.file())->entries.at(0);
  detail::withdraw_entry(store.file(), "twice", device().info(), entry.of_general(), "it is wrong");
  CHECK(store.found({100, 100}) == "exact 8");
  CHECK(store.found({100, 102}) == "default 32");
}

TEST_CASE("another device is the most similar one of the same vendor and kind") {
  Store store;
  const auto add_on = [&](const std::string& config,
                          const std::function<void(DeviceInfo&)>& change) {
    DeviceInfo other = device().info();
    other.name = "other " + config;
    change(other);
    store.add({100, 100}, config, "", {}, other);
  };
  add_on("block=4", [](DeviceInfo& d) { d.vendor = "someone else"; });
  add_on("block=8", [](DeviceInfo& d) { d.kind = DeviceKind::other; });
  CHECK(store.found({100, 100}) == "default 32");
  add_on("block=16", [](DeviceInfo& d) { d.compute_units *= 8; });
  add_on("block=64", [](DeviceInfo& d) { d.compute_units += 1; });
  CHECK(store.found({100, 100}) == "other-device 64");
}

TEST_CASE("a change of code, toolchain or driver makes an entry stale, and is named") {
  Store store;
  const auto check_stale = [&](const Store::Edit& edit, const std::string& reason) {
    store.add({10, 10}, "block=8", "", edit);
    CHECK(store.found({10, 10}) == "stale 8");
    check_holds(store.latest.note, reason);
  };
  check_stale([](auto& entry) { entry.best.fingerprint = "of older code"; }, "the generated code");
  check_stale([](auto& entry) { entry.found.toolchain = "cc 1"; }, "the toolchain was cc 1");
  check_stale([](auto& entry) { entry.found.driver = "0.1"; }, "the driver was 0.1");
}

TEST_CASE("a stored config that the space no longer holds is passed over") {
  Store store;
  store.add({10, 10}, "block=8", "", [](auto& entry) {
    entry.best.config.set("block", std::int64_t{7});
    entry.general.reset();
  });
  CHECK(store.found({10, 10}) == "default 32");
  check_holds(store.latest.note, "not in the space");
}

TEST_CASE("a stored config outlives the adding of a parameter") {
  Store store;
  store.add({10, 10}, "block=8", "",
            [](auto& entry) { entry.best.config = {{"block", std::int64_t{8}}}; });
  CHECK(store.found({10, 10}) == "exact 8");
}

TEST_CASE("strict mode takes exact and pinned alone") {
  Store store;
  store.add({10, 10}, "block=8");
  LaunchOptions options = store.options();
  options.strict = true;
  const Launcher<Twice<>> strict({}, options);
  CHECK(strict.look_up(device(), {10, 10}).match == Match::exact);
  check_holds(message_of<NotTuned>([&] { (void)strict.bind(device(), {10, 11}); }),
              "the best is 'nearest'");
  options.pinned = Settings{{"block", "16"}};
  CHECK(Launcher<Twice<>>({}, options).look_up(device(), {10, 11}).match == Match::pinned);
}

TEST_CASE("a bad pinned config is answered with the valid choices") {
  const auto refusal = [](const std::string& config) {
    const Launcher<Twice<>> launcher({}, {.pinned = parse_settings(config)});
    return message_of<UsageError>([&] { (void)launcher.look_up(device(), {3, 3}); });
  };
  CHECK(refusal("blok=8") ==
        "twice: unknown parameter 'blok'; valid parameters: block, vector, baked, wrong");
  CHECK(refusal("block=7") ==
        "twice: block=7 is not in the space; valid values: 4, 8, 16, 32, 64, 128");
  CHECK(refusal("vector=2") == "twice: vector=2 breaks the constraint \"whole vectors\"");
}

TEST_CASE("a lookup writes nothing") {
  Store store;
  store.add({10, 10}, "block=8");
  const ScopedVariable cache("HONE_CACHE_DIR", store.folder.path().c_str());
  const auto before = files_below(store.folder.path());
  CHECK(store.found({10, 11}) == "nearest 8");
  CHECK(store.found({1, 99'999}) == "distant 8");
  CHECK(files_below(store.folder.path()) == before);
}

TEST_CASE("a damaged or newer file is named with its cause, passed over and left as it was") {
  Store store;
  DeviceInfo sibling = device().info();
  sibling.name = "sibling";
  store.add({10, 10}, "block=16", "", {}, sibling);
  store.add({10, 10}, "block=8");
  const std::string good = read_text(store.file());
  for (const auto& damage : std::vector<std::pair<std::string, std::string>>{
           {good.substr(0, good.size() / 2), "not valid JSON"},
           {"", "not valid JSON"},
           {replaced(good, "\"version\": 1", "\"version\": 2"), "a newer hone"},
           {replaced(good, "\"time_us\": 1.0", "\"time_us\": \"fast\""),
            "entry 1: best: \"time_us\" must be a number"},
           {std::string(100'000, '['), "nested more than 32 deep"},
           {"{\"name\": \"my notes\"}", "another kind of file"}}) {
    write_text(store.file(), damage.first);
    store.warnings.clear();
    CHECK(store.found({10, 10}) == "other-device 16");
    REQUIRE(store.warnings.size() == 1);
    check_holds(store.warnings[0], store.file());
    check_holds(store.warnings[0], damage.second);
    check_holds(message_of<UsageError>([&] { store.add({1, 1}, "block=4"); }),
                "It is left as it is");
    CHECK(read_text(store.file()) == damage.first);
  }
}

TEST_CASE("a file that an editor has saved reads like a clean one, and its extra keys survive") {
  Store store;
  store.add({10, 10}, "block=8");
  const std::string with_points =
      replaced(replaced(read_text(store.file()), ": 10,", ": 10.0,"), ": 8,", ": 8.0,");
  const std::string noted =
      replaced(with_points, "\"general\":", "\"note\": \"keep\", \"general\":");
  write_text(store.file(),
             "\xEF\xBB\xBF\r\n" + replaced(replaced(noted, "\n", "\r\n\r\n"), "  ", "\t"));
  CHECK(store.found({10, 10}) == "exact 8");
  store.add({1, 1}, "block=4");
  check_holds(read_text(store.file()), "\"note\": \"keep\"");
}

TEST_CASE(
    "32 processes that save to one folder lose nothing, and a reader never sees half a file") {
  const TempFolder folder;
  const DeviceInfo info = device_profile("h100");
  const std::string path = detail::tuned_file_path(folder.path(), "many", info);
  const auto save = [&](std::int64_t n) {
    detail::save_entry(path, "many", info, {.problem = {{"n", n}}});
  };
  const auto in_child = [](const std::function<void()>& work) {
    const pid_t child = fork();
    if (child != 0) return child;
    work();
    _exit(0);
  };

  // One that dies holding the lock blocks nobody.
  const pid_t killed = in_child([&] {
    const detail::FileLock lock(path);
    raise(SIGKILL);
  });
  waitpid(killed, nullptr, 0);
  std::vector<pid_t> writers;
  writers.reserve(32);
  for (int i = 0; i < 32; ++i) writers.push_back(in_child([&] { save(i), save(100 + i); }));
  for (const pid_t writer : writers) {
    while (waitpid(writer, nullptr, WNOHANG) == 0) CHECK_NOTHROW(detail::read_tuned_file(path));
  }
  const auto entries = detail::read_tuned_file(path)->entries;
  CHECK(entries.size() == 64);
  CHECK(
      std::ranges::is_sorted(entries, {}, [](const auto& entry) { return entry.problem.at("n"); }));
}

TEST_CASE("a workload's name cannot lead out of the folder") {
  const std::string path = detail::tuned_file_path("configs", "../../etc", device_profile("h100"));
  CHECK(path.find("..") == std::string::npos);
  CHECK(path != detail::tuned_file_path("configs", "______etc", device_profile("h100")));
}

TEST_CASE("the samples of each stored format open whole") {
  const auto file =
      detail::read_tuned_file(HONE_SOURCE_DIR "/tests/released/formats/tuned-configs-v1.json");
  REQUIRE(file->entries.size() == 1);
  const detail::TunedEntry& entry = file->entries[0];
  CHECK(file->device.architecture == 90);
  CHECK(to_string(entry.problem) == "type=f32,rows=851,cols=933,stride=933,transpose=false");
  CHECK(entry.best.config.at("baked") == Setting(true));
  CHECK(entry.general->config.at("loads") == Setting("prefetch"));
  CHECK(entry.found.budget == 300);

  const auto terms =
      detail::read_tuned_file(HONE_SOURCE_DIR "/tests/released/formats/tuned-configs-v1-terms.json")
          ->entries.at(0);
  CHECK(terms.best.reference_config->at("TILE") == Setting(std::int64_t{2}));
  CHECK(terms.found.tolerance->absolute == 0.5);
  CHECK(terms.found.reference_per == std::vector<std::string>{"TILE"});
  CHECK(terms.found.objective == "time_us / TILE");

  const auto problems =
      detail::read_problems(HONE_SOURCE_DIR "/tests/released/formats/problems-v1.json");
  REQUIRE(problems.size() == 2);
  CHECK(problems[0].count == 40);
  CHECK(problems[0].problem.at("rows") == Setting(std::int64_t{20}));
}

}  // namespace
}  // namespace hone::test
