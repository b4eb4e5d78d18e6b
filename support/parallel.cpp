#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>
#include <vector>

namespace hone {

int detail::allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::optional<int> detail::core_quota(const std::string& root) {
  namespace fs = std::filesystem;
  std::optional<int> least;
  const auto heed = [&](const fs::path& folder) {
    // Version 2 has both numbers in one file, and "max" for none. Version 1 has -1.
    std::ifstream both(folder / "cpu.max");
    double quota = 0, period = 0;
    if (!(both >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0)
      least = int(std::min(std::ceil(quota / period), double(least.value_or(CPU_SETSIZE))));
  };
  std::ifstream groups(fs::path(root) / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    // Every group above limits it too, and a container may see its own as the top one.
    fs::path folder = fs::path(root) / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    heed(folder);
    for (const fs::path& name : fs::path(path).relative_path()) heed(folder /= name);
  }
  return least;
}

int detail::core_count() {
  static const std::optional<int> quota = core_quota();
  return std::min(allowed_cores(), quota.value_or(CPU_SETSIZE));
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& body) {
  if (count <= 0) return;
  const std::int64_t piece = (count - 1) / detail::core_count() + 1;
  std::vector<std::future<void>> others;
  for (std::int64_t begin = piece; begin < count; begin += piece) {
    others.push_back(
        std::async(std::launch::async, std::cref(body), begin, std::min(count, begin + piece)));
  }
  body(0, piece);
  for (auto& other : others) other.get();
}

}  // namespace hone
