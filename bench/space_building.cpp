// How long it takes to read a T1 file and to count its valid configs, and to list them.
//
//   space_building FILE.json...

#include <fmt/format.h>

#include <algorithm>

#include "hone/tuner.hpp"
#include "support/clock.hpp"
#include "tuner/t1/t1_file.hpp"

namespace {

double median_ms(const std::function<void()>& work) {
  std::vector<double> times(11);
  for (double& time : times) {
    const hone::detail::Timed timed(time);
    work();
  }
  std::ranges::sort(times);
  return 1000 * times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
    const auto read = [&] {
      const hone::t1::T1File file = hone::t1::read_t1_file(path, true);
      return hone::SearchSpace(file.workload.space(file.problem, {}));
    };
    std::uint64_t valid = 0;
    const double counting = median_ms([&] { valid = read().count(); });
    const double listing = median_ms([&] {
      std::vector<std::uint32_t> table;
      read().for_each([&](const hone::Point& point) {
        table.insert(table.end(), point.begin(), point.end());
        return true;
      });
    });
    fmt::print("{}: {} valid, counted in {:.2f} ms, listed in {:.2f} ms\n", path, valid, counting,
               listing);
  }
}
