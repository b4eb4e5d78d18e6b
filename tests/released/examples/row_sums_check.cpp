// A test of a kernel that needs no device.

#include <cstdio>
#include <hone/dsl/check.hpp>

#include "row_sums.hpp"

int main() {
  const hone::CheckResult result =
      hone::check(example::RowSums{}, {{"rows", 67}, {"cols", 131}}, {.sample = 50});
  std::puts(to_string(result).c_str());
  return result.ok() ? 0 : 1;
}
