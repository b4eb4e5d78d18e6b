#include "tests/dsl/random/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/environment.hpp"
#include "tests/dsl/random/tracer.hpp"

namespace hone::test::programs {
namespace {

constexpr Grid launch_grid{grid_blocks};
constexpr Block launch_block{block_shape[0], block_shape[1]};
/// A kernel is full at either. The limit of 128 arguments leaves room for one more program.
constexpr int full_steps = 3000, full_arguments = 80;
constexpr int out_size = full_steps * thread_count;

std::string source_for(std::span<const Program> programs, bool simplify,
                       bool every_output = false) {
  static const DeviceInfo device = Harness().device();
  Plan plan(device, {}, {.simplify = simplify});
  const auto out = plan.counters<Bits>("out", out_size);
  plan.launch("test", launch_grid, launch_block,
              [&] { record_programs(programs, plan, out, every_output); });
  return std::move(plan).data().kernels.at(0).source.text;
}

/// What the kernel writes, or nothing if it is only compiled.
std::vector<Bits> rows_from(std::span<const Program> programs, bool simplify,
                            bool every_output = false) {
  Harness harness({.simplify = simplify});
  const auto out = harness.output<Bits>(out_size);
  const auto kernel = [&] { record_programs(programs, harness.plan(), out, every_output); };
  return harness.run(launch_grid, launch_block, kernel) ? harness.read(out) : std::vector<Bits>{};
}

/// Runs a wrong program alone, to find its first wrong output.
std::string diagnosis(const Program& program, std::span<const Program> kernel, bool simplify) {
  const std::vector<Bits> found = rows_from({&program, 1}, simplify, true);
  int element = 0;
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    const Step& step = program.steps[i];
    for (int thread = 0; step.kind == Kind::output && thread < thread_count; ++thread) {
      if (found[element++] == program.values[i][thread]) continue;
      return fmt::format("in thread {}, the {} that goes into out[thread + {}] should be {:#x}\n{}",
                         thread, to_string(step.type), (element - 1) / thread_count * thread_count,
                         program.values[step.operands[0]][thread],
                         source_for({&program, 1}, simplify, true));
    }
  }
  return "it is wrong only beside the other programs\n" + source_for(kernel, simplify);
}

}  // namespace

int scale() {
  const std::string asked = detail::environment("HONE_TEST_RANDOM_SCALE");
  return asked.empty() ? 1 : std::stoi(asked);
}

bool is_narrow(std::span<const Program> programs, bool simplify) {
  // Every program reads its block's id, which is cast to the type of an index.
  const std::string source = source_for(programs, simplify);
  return source.find("(int)get_group_id") != std::string::npos ||
         source.find("(int)blockIdx") != std::string::npos;
}

void Batch::add(const Program& program) {
  waiting_.push_back(program);
  steps_ += int(program.steps.size());
  arguments_ += int(std::ranges::count(program.steps, Kind::argument, &Step::kind));
  if (steps_ >= full_steps || arguments_ >= full_arguments) finish();
}

void Batch::finish() {
  const std::vector<Program> programs = std::exchange(waiting_, {});
  steps_ = arguments_ = 0;
  if (programs.empty()) return;
  INFO("seeds ", programs.front().seed, " to ", programs.back().seed, ", simplify ", simplify_);
  if (narrow_) CHECK(is_narrow(programs, simplify_));
  const std::vector<Bits> found = rows_from(programs, simplify_);
  for (std::size_t i = 0; !found.empty() && i < programs.size(); ++i) {
    const Program& program = programs[i];
    const bool is_right =
        std::equal(program.digests.begin(), program.digests.end(), &found[i * thread_count]);
    // A diagnosis compiles a kernel, so the test stops at the first.
    if (!is_right) FAIL("seed ", program.seed, ": ", diagnosis(program, programs, simplify_));
  }
}

}  // namespace hone::test::programs
