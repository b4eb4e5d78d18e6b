#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <future>
#include <vector>

namespace hone {

int detail::core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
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
