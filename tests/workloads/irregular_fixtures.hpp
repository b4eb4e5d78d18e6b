#pragma once

// What the tests of TTM and TSP share.

#include <nlohmann/json.hpp>

#include "hone/tuner/search_space.hpp"
#include "support/environment.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/skip.hpp"

namespace hone::test {

/// A file below HONE_TEST_DATA. Without that, the test program reports itself skipped.
inline std::string sample_file(const std::string& name) {
  const std::string folder = detail::environment("HONE_TEST_DATA");
  if (folder.empty()) skip("set HONE_TEST_DATA to the folder with tensors/ and tsplib/");
  return folder + "/" + name;
}

/// The number in that environment variable, or else the one for the test device's kind.
inline int case_count(const char* variable, int on_a_gpu, int elsewhere) {
  const std::string asked = detail::environment(variable);
  if (!asked.empty()) return std::stoi(asked);
  return device().info().kind == DeviceKind::gpu ? on_a_gpu : elsewhere;
}

/// Any config that is correct, whether or not a search would try it, with the `fixed` values.
inline Settings any_config(const Workload& workload, const Settings& problem,
                           const DeviceInfo& info, Random& random, const Settings& fixed = {}) {
  DynamicSpace space = workload.space(workload.problem(problem, info), info);
  std::erase_if(space.constraints, [](const Constraint& each) { return !each.required; });
  const SearchSpace configs(space);
  while (true) {
    Settings config = space.config(configs.sample(random));
    const auto agrees = [&](const auto& item) { return config.at(item.name) == item.value; };
    if (std::ranges::all_of(fixed, agrees)) return config;
  }
}

/// Runs the `hone` program in a folder, on the test device.
inline Finished hone_in(const TempFolder& folder, const std::string& arguments) {
  return shell("cd " + folder.path() + " && HONE_DEVICE=" + device().id() +
               " " HONE_BINARY_DIR "/bin/hone " + arguments);
}

/// What a command prints with --json. It must succeed.
inline nlohmann::json json_from(const TempFolder& folder, const std::string& arguments) {
  const Finished finished = hone_in(folder, arguments + " --json");
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return nlohmann::json::parse(finished.out);
}

/// Checks that a command ends with status 2 and that message.
inline void check_refused(const TempFolder& folder, const std::string& arguments,
                          const std::string& message) {
  const Finished finished = hone_in(folder, arguments);
  CHECK_MESSAGE(finished.status == 2, arguments);
  check_holds(finished.err, message);
}

}  // namespace hone::test
