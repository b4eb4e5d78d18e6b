#pragma once

#include <span>

#include "tests/dsl/harness.hpp"
#include "tests/dsl/random/program.hpp"

namespace hone::test::programs {

/// What HONE_TEST_RANDOM_SCALE multiplies the number of programs by.
int scale();

/// Whether one kernel of these programs is generated with 32-bit indices.
bool is_narrow(std::span<const Program> programs, bool simplify);

/// Checks programs against the host. Compiling takes most of the time, so many share a kernel.
class Batch {
 public:
  /// With `narrow`, it also checks that each kernel has 32-bit indices.
  explicit Batch(bool simplify, bool narrow = false) : simplify_(simplify), narrow_(narrow) {}

  void add(const Program& program);
  /// Runs those that are still waiting.
  void finish();

 private:
  bool simplify_, narrow_;
  std::vector<Program> waiting_;
  int steps_ = 0, arguments_ = 0;
};

}  // namespace hone::test::programs
