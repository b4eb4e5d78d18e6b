// A user's program, with workloads whose bugs and times are known.

#include <filesystem>
#include <fstream>

#include "hone/runtime/run.hpp"
#include "hone/tuner.hpp"

namespace {

using namespace hone;

double number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stod(text) : 0;
}

/// Adds up the 8 rows of a matrix. With EXTRA_WORK=0.05 it does 5% more, on memory of its own.
/// With `guard=false` its last block runs past the end.
struct Columns {
  static constexpr auto name = "columns";
  static constexpr int rows = 8, block = 256;
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (bool, guard));
  };

  static Arguments arguments(const Length& p) { return {{"sums", p.n}, {"a", rows * p.n}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::guard, {false, true}, Default{true});
  }

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> sums, In<float> a) {
    const std::int64_t blocks = ceil_div(p.n, block);
    const auto extra = static_cast<std::int64_t>(number_in("EXTRA_WORK") * double(blocks));
    const auto zeros = plan.counters<float>("zeros", rows * extra * block);
    const auto spare = plan.scratch<float>("spare", extra * block);
    const auto add = [&](const Memory<float>& to, const ConstMemory<float>& from, const Index& i,
                         const Index& n) {
      when(c.guard ? i < n : Value<bool>(true), [&] {
        Value<float> sum = 0.F;
        for (int row = 0; row < rows; ++row) sum = sum + from[row * n + min(i, n - 1)];
        to[i] = sum;  // The planted bug.
      });
    };
    plan.launch("columns", Grid{blocks + extra}, Block{block}, [&] {
      const Index own = argument("blocks", blocks);
      when(block_id() < own, [&] { add(sums, a, global_id(), argument("n", p.n)); }).otherwise([&] {
        add(spare, zeros, global_id() - own * block, argument("extra", extra * block));
      });
    });
  }

  static void reference(const Length& p, std::span<float> sums, std::span<const float> a) {
    parallel_for(p.n, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        sums[i] = 0;
        for (int row = 0; row < rows; ++row) sums[i] += a[row * p.n + i];
      }
    });
  }
};

/// Runs nothing, and says that it took `n` times PACE µs, or times the number in the file "pace"
/// beside the program. Round r takes r times DRIFT µs more. With n=13 it is wrong.
struct Scripted : Columns {
  static constexpr auto name = "scripted";

  static void run(const Length& p, Run& run) {
    static int round = 0;
    if (p.n == 13) throw WrongResult("scripted: 13 is wrong");
    double pace = number_in("PACE");
    std::ifstream(std::filesystem::read_symlink("/proc/self/exe").parent_path() / "pace") >> pace;
    run.report({.config = {{"guard", true}}},
               {.median_us = pace * double(p.n) + number_in("DRIFT") * round++,
                .spread_us = 0.1,
                .repeats = run.timing_options().repeats});
  }
};

}  // namespace

int main(int argc, char** argv) { return command_line(argc, argv, {Columns{}, Scripted{}}); }
