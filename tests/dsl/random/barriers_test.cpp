// Random nests of barriers, branches and loops. A compiler for a CPU cuts a kernel at its barriers,
// and may go wrong where the threads part beside them.

#include <numeric>
#include <random>

#include "support/environment.hpp"
#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

using Word = std::uint32_t;
constexpr int threads = 16, blocks = 16;

struct Step {
  /// The last two hold further steps. Those that begin with `block` are taken by all its threads.
  enum Kind {
    barrier,
    exchange,
    thread_loop,
    thread_branch,
    block_exit,
    block_branch,
    block_loop
  } kind;
  int number;
  std::vector<Step> body, otherwise;
};
using Steps = std::vector<Step>;

Steps random_steps(std::mt19937& random, int depth) {
  constexpr std::array kinds{Step::barrier,       Step::exchange,      Step::thread_loop,
                             Step::thread_branch, Step::thread_branch, Step::block_exit,
                             Step::block_branch,  Step::block_branch,  Step::block_loop};
  Steps steps(1 + random() % 4);
  for (Step& step : steps) {
    step.kind = kinds.at(random() % (depth > 0 ? kinds.size() : 6));
    step.number = int(random() % 4);
    if (step.kind >= Step::block_branch) step.body = random_steps(random, depth - 1);
    if (step.kind == Step::block_branch && random() % 4 == 0)
      step.otherwise = random_steps(random, depth - 1);
  }
  return steps;
}

/// A thread has a value in a register, and another in memory.
struct OnHost {
  int block;
  std::span<Word> stored;
  std::array<Word, threads> own{};
  bool has_ended = false;

  void take(const Steps& steps) {
    for (const Step& step : steps) {
      has_ended |= step.kind == Step::block_exit && block % 5 == step.number;
      if (has_ended) return;
      const auto before = own;
      for (int t = 0; t < threads; ++t) {
        if (step.kind == Step::exchange) own[t] = own[t] * 3 + before[(t + 1) % threads];
        if (step.kind == Step::thread_branch && t % 4 == step.number)
          stored[t] = stored[t] * 5 + own[t];
        for (int i = t; step.kind == Step::thread_loop && i < block; i += 4)
          own[t] = own[t] * 7 + i;
      }
      if (step.kind == Step::block_branch)
        take((block >> step.number & 1) != 0 ? step.body : step.otherwise);
      for (int i = 0; step.kind == Step::block_loop && i < (block + step.number) % 3; ++i)
        take(step.body);
    }
  }
};

struct OnDevice {
  const InOut<Word>& stored;
  Shared<Word> shared{"shared", threads};
  Var<Word> own{"own", cast<Word>(thread_id() + 1)};

  void take(const Steps& steps) {
    for (const Step& step : steps) take(step);
  }

  void take(const Step& step) {
    const Index t = thread_id(), block = block_id();
    switch (step.kind) {
      case Step::barrier: barrier(); break;
      case Step::exchange:
        shared[t] = own;
        barrier();
        own = own * 3 + shared[(t + 1) % threads];
        barrier();
        break;
      case Step::thread_loop:
        for (const Index i : range(t, block, 4)) own = own * 7 + cast<Word>(i);
        break;
      case Step::thread_branch:
        when(t % 4 == step.number, [&] { stored[global_id()] = stored[global_id()] * 5 + own; });
        break;
      case Step::block_exit: when(block % 5 == step.number, [] { exit_thread(); }); break;
      case Step::block_branch: {
        Branch branch = when((block >> step.number & 1) != 0, [&] { take(step.body); });
        if (!step.otherwise.empty()) std::move(branch).otherwise([&] { take(step.otherwise); });
        break;
      }
      case Step::block_loop:
        for ([[maybe_unused]] const Index i : range((block + step.number) % 3)) take(step.body);
    }
  }
};

TEST_CASE("random nests of barriers, branches and loops equal the host's") {
  const std::string asked = detail::environment("HONE_TEST_NESTS");
  for (int seed = 0; seed < (asked.empty() ? 24 : std::stoi(asked)); ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    Steps steps = random_steps(random, 2);
    steps.insert(seed % 2 == 0 ? steps.end() : steps.begin(), {Step::thread_branch, 0});
    std::vector<Word> expected(blocks * threads);
    for (int block = 0; block < blocks; ++block) {
      OnHost host{block, std::span(expected).subspan(block * threads, threads)};
      std::iota(host.own.begin(), host.own.end(), 1);
      host.take(steps);
    }
    Harness harness;
    const InOut<Word> out = harness.output<Word>(blocks * threads);
    if (harness.run(Grid{blocks}, Block{threads}, [&] { OnDevice{out}.take(steps); }))
      CHECK(harness.read(out) == expected);
  }
}

}  // namespace
}  // namespace hone::test
