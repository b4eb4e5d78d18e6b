#include <cstdlib>

#include "tests/support/skip.hpp"
#include "tests/tuner/search/fixtures.hpp"

namespace hone::test {
namespace {

detail::Recording read_real(const std::string& name) {
  const char* folder = std::getenv("HONE_TEST_DATA");
  if (folder == nullptr || *folder == '\0')
    skip("set HONE_TEST_DATA to the folder with spaces/ and t4/");
  return detail::read_recording(std::filesystem::path(folder) / name);
}

TEST_SUITE_BEGIN("real_files");

TEST_CASE("a published cache and its T4 form hold the same results") {
  const auto cache = read_real("spaces/convolution_milo_A100.json.gz");
  const auto t4 = read_real("t4/convolution_milo_A100_T4.json.gz");
  CHECK(cache.space().count() == 4362);
  CHECK(t4.space().count() == 4362);
  int failures = 0;
  int differences = 0;
  for (const auto& [config, time] : cache.prior().results) {
    failures += time ? 0 : 1;
    differences += t4.time(t4.space().description().find(config).value()) == time ? 0 : 1;
  }
  CHECK(failures == 161);
  CHECK(differences == 0);
}

TEST_CASE("Kernel Tuner's own test caches are read") {
  CHECK(read_real("spaces/test_cache_time_energy.json").time({0, 0}) == 3.165401004254818);
  CHECK(read_real("spaces/test_cache_file.json").space().count() > 1);
}

TEST_CASE("on a real space auto beats random, and a prior from another device helps") {
  const auto recording = read_real("spaces/convolution_RTX_2080_Ti.json.gz");
  const Prior prior = read_real("spaces/convolution_RTX_3090.json.gz").prior();
  CHECK(mean_fraction(recording, "auto", 50, 10) > 0.95);
  CHECK(mean_fraction(recording, "random", 50, 10) < 0.9);
  CHECK(mean_fraction(recording, "auto", 10, 10, {prior}) >
        mean_fraction(recording, "auto", 10, 10) + 0.05);
}

TEST_CASE("with 16 in flight, auto finds the few good configs of a real space in 50 trials") {
  // 17 of its 4,362 configs reach 0.8 of the optimum.
  const auto recording = read_real("spaces/convolution_milo_MI250X.json.gz");
  CHECK(mean_fraction(recording, "auto", 50, 20, {}, 16) > 0.87);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::test
