#pragma once

#include <span>

#include "hone/dsl.hpp"
#include "tests/dsl/random/program.hpp"

namespace hone::test::programs {

/// Records the programs in the current kernel. Each in turn writes its digests to a row of `out`.
/// With `every_output`, each output step does so first.
void record_programs(std::span<const Program> programs, Plan& plan, const InOut<Bits>& out,
                     bool every_output);

}  // namespace hone::test::programs
