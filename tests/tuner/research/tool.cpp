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

enum class Flaw { none, conflict, scatter, spill };

/// Copies an array, whose length is a multiple of 4,096, in ways that waste time.
struct Planted {
  static constexpr auto name = "planted";
  using Problem = Length;
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (Flaw, flaw));
  };

  static Arguments arguments(const Length& p) { return {{"out", p.n}, {"in", p.n}}; }
  static void space(Space<Config>& s, const Length&, const DeviceInfo&) {
    s.choose(&Config::flaw, {Flaw::none, Flaw::conflict, Flaw::scatter, Flaw::spill},
             Default{Flaw::none});
  }

  /// All the threads of a warp use one bank.
  static Value<float> through_one_bank(const Value<float>& value) {
    constexpr int banks = 32, uses = 4;
    const Shared<float> tile("tile", 256 * banks);
    for (int i = 0; i < uses; ++i) tile[thread_id() * banks + 7 * i] = value;
    barrier();
    Value<float> sum = 0.F;
    for (int i = 0; i < uses; ++i) sum = sum + tile[thread_id() * banks + 7 * i];
    return sum / float{uses};
  }

  /// A block of 1,024 threads has 64 registers for each.
  static Value<float> through_many_registers(const Value<float>& value) {
    constexpr int count = 96;
    const Value<float> one = argument("one", 1.F);
    auto held = variables<float>("held", count, 0.F);
    for (int i = 0; i < count; ++i) held[i] = value * float(i + 1);
    for ([[maybe_unused]] const Index round : range(argument("rounds", 2), Unroll{1})) {
      for (Var<float>& own : held) own *= one;
    }
    Value<float> sum = 0.F;
    for (const Var<float>& own : held) sum = sum + own;
    return sum / (0.5F * count * (count + 1));
  }

  static void plan(Plan& plan, const Length& p, const Config& c, Out<float> out, In<float> in) {
    const int each = c.flaw == Flaw::none ? 4 : 1;
    plan.launch("planted", Threads{p.n / each}, Block{c.flaw == Flaw::spill ? 1024 : 256}, [&] {
      const Index i = global_id();
      // The transpose of each square of 64 x 64.
      const Index across = i - i % 4096 + i % 64 * 64 + i % 4096 / 64;
      switch (c.flaw) {
        case Flaw::none: out.store(each * i, in.load(each * i, each)); break;
        case Flaw::conflict: out[i] = through_one_bank(in[i]); break;
        case Flaw::scatter: out[across] = in[across]; break;
        case Flaw::spill: out[i] = through_many_registers(in[i]); break;
      }
    });
  }

  static void reference(const Length&, std::span<float> out, std::span<const float> in) {
    std::ranges::copy(in, out.begin());
  }
};

}  // namespace

int main(int argc, char** argv) {
  return command_line(argc, argv, {Columns{}, Scripted{}, Planted{}});
}
