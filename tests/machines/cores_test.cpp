#include "support/parallel.hpp"
#include "tests/support/fixtures.hpp"

namespace hone::test {
namespace {

/// The quota of a process in those groups, with those files below /sys/fs/cgroup, or 0.
int quota_with(const std::string& groups,
               const std::vector<std::pair<std::string, std::string>>& files) {
  const TempFolder root;
  write_text(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write_text(root / ("sys/fs/cgroup/" + name), text);
  return detail::core_quota(root.path()).value_or(0);
}

TEST_CASE("the tightest quota of a process's control groups counts, in whole cores") {
  CHECK(quota_with("0::/\n", {{"cpu.max", "200000 100000\n"}}) == 2);
  CHECK(quota_with("0::/\n", {{"cpu.max", "50000 100000\n"}}) == 1);
  CHECK(quota_with("0::/a/b\n",
                   {{"a/cpu.max", "250000 100000\n"}, {"a/b/cpu.max", "max 100000\n"}}) == 3);
  CHECK(quota_with("0::/a/b\n",
                   {{"a/cpu.max", "800000 100000\n"}, {"a/b/cpu.max", "4000 1000\n"}}) == 4);
}

TEST_CASE("a quota of version 1 counts, also where a container sees its group as the top one") {
  const std::string groups = "4:cpuset:/other\n3:cpu,cpuacct:/docker/1f\n0::/\n";
  for (const std::string folder : {"cpu/", "cpu/docker/1f/"}) {
    CHECK(quota_with(groups, {{folder + "cpu.cfs_quota_us", "600000\n"},
                              {folder + "cpu.cfs_period_us", "100000\n"}}) == 6);
  }
  CHECK(quota_with(groups, {{"cpu/other/cpu.cfs_quota_us", "1\n"},
                            {"cpu/other/cpu.cfs_period_us", "1\n"}}) == 0);
}

TEST_CASE("without a limit there is no quota") {
  CHECK(quota_with("0::/\n", {{"cpu.max", "max 100000\n"}}) == 0);
  CHECK(quota_with("1:cpu:/\n",
                   {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}) == 0);
  CHECK(quota_with("", {}) == 0);
}

}  // namespace
}  // namespace hone::test
