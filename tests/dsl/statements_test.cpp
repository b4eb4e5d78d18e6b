// Control flow, memory and atomics, on the device against the host.

#include <algorithm>
#include <numeric>

#include "tests/dsl/harness.hpp"

namespace hone::test {
namespace {

std::vector<int> counting(int count, int first = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Checks each of 64 threads' result. A thread that ends early leaves 0.
void check_threads(const std::function<Value<int>(Value<int>)>& on_device,
                   const std::function<int(int)>& on_host) {
  Harness harness;
  const InOut<int> out = harness.output<int>(64);
  if (!harness.run(Grid{2}, Block{32},
                   [&] { out[global_id()] = on_device(cast<int>(global_id())); }))
    return;
  std::vector<int> expected = counting(64);
  std::ranges::transform(expected, expected.begin(), on_host);
  CHECK(harness.read(out) == expected);
}

TEST_CASE("branches and exit_thread choose for each thread") {
  check_threads(
      [](Value<int> t) {
        when(t == 7, [] { exit_thread(); });
        Var<int> result("result", 1);
        when(t % 2 == 0, [&] { result = t * 3; }).otherwise([&] {
          when(t > 20, [&] { result -= t; });
        });
        return Value<int>(result);
      },
      [](int t) {
        return t == 7 ? 0 : t % 2 == 0 ? t * 3 : t > 20 ? 1 - t : 1;
      });
}

TEST_CASE("counted loops step, unroll, count down, break and continue") {
  check_threads(
      [](Value<int> t) {
        Var<int> sum("sum", 0);
        Var<int> end("end", t);
        for (const Index i : range(2, end, 3, Unroll{4})) {
          end = 0;
          when(i == 8, [] { continue_loop(); });
          when(i > 40, [] { break_loop(); });
          for (const Index j : range(i, 0, -2)) sum += cast<int>(j);
        }
        return Value<int>(sum);
      },
      [](int t) {
        int sum = 0;
        for (int i = 2; i < t && i <= 40; i += 3) {
          for (int j = i; j > 0 && i != 8; j -= 2) sum += j;
        }
        return sum;
      });
}

TEST_CASE("a conditional loop counts Collatz steps") {
  check_threads(
      [](Value<int> t) {
        Var<int> n("n", t + 1);
        Var<int> steps("steps", 0);
        loop_while([&] { return n != 1; },
                   [&] {
                     n = select(n % 2 == 0, n / 2, 3 * n + 1);
                     steps += 1;
                   });
        return Value<int>(steps);
      },
      [](int t) {
        int steps = 0;
        for (int n = t + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
        return steps;
      });
}

TEST_CASE("a Value is a snapshot of a Var or an element") {
  check_threads(
      [](Value<int> t) {
        Var<int> a("a", t);
        Var<int> b("b", 100);
        const Value<int> old = a;
        a = b;
        b = old;
        const Array<int> cell("cell", 1);
        cell[0] = 5;
        const auto before = cell[0];
        cell[0] *= t;
        return a * 1000 + b + before * cell[0];
      },
      [](int t) { return 100'000 + t + 25 * t; });
}

TEST_CASE("private arrays and tables take run-time indices") {
  check_threads(
      [](Value<int> t) {
        const Table<int> primes("primes", {2, 3, 5, 7, 11});
        const Array<int> own("own", 5);
        for (const Index i : range(5)) own[i] = primes[i] * t;
        return Value<int>(own[t % 5]);
      },
      [](int t) { return std::array{2, 3, 5, 7, 11}.at(t % 5) * t; });
}

TEST_CASE("names that are keywords, macros or not names at all stay harmless") {
  check_threads(
      [](Value<int> t) {
        Value<int> sum = t;
        for (const char* name : {"int", "kernel", "half", "float4", "min", "threadIdx", "M_PI",
                                 "NULL", "get_local_id", "", "7up", "x; } #error", "größe", "t1",
                                 "i", "i", "out", "test_kernel", "__global"}) {
          sum = let(name, min(sum, 1000) + cast<int>(thread_id()));
        }
        return sum;
      },
      [](int t) {
        int sum = t;
        for (int i = 0; i < 19; ++i) sum = std::min(sum, 1000) + t % 32;
        return sum;
      });
}

TEST_CASE("positions cover three dimensions, with narrow and wide indices") {
  for (const bool wide : {false, true}) {
    Harness harness({.wide_index = wide});
    const InOut<int> out = harness.output<int>(8 * 6 * 4);
    if (!harness.run(Grid{2, 3, 2}, Block{4, 2, 2}, [&] {
          const Index at = (global_id(2) * 6 + global_id(1)) * 8 + global_id(0);
          out[at] = cast<int>(at * 1000 + thread_rank() * 10 + block_count(1));
        })) {
      continue;
    }
    const auto values = harness.read(out);
    for (int at = 0; at < 8 * 6 * 4; ++at) {
      CHECK(values[at] == at * 1000 + ((at / 48 % 2 * 2 + at / 8 % 2) * 4 + at % 4) * 10 + 3);
    }
  }
}

TEST_CASE("index arithmetic past 32 bits is right") {
  Harness harness;
  const InOut<std::int64_t> out = harness.output<std::int64_t>(4);
  if (!harness.run(Grid{1}, Block{4}, [&] {
        out[thread_id()] = cast<std::int64_t>(thread_id() * argument("big", 2'000'000'000) / 3);
      }))
    return;
  CHECK(harness.read(out) ==
        std::vector<std::int64_t>{0, 666'666'666, 1'333'333'333, 2'000'000'000});
}

TEST_CASE_TEMPLATE("vector accesses of every width and hint keep their lanes apart", T, std::int8_t,
                   std::int16_t, float, double, std::uint64_t) {
  constexpr int threads = 4;
  constexpr int span = 16 * threads;
  const std::vector<int> numbers = counting(span, -20);
  const std::vector<T> values(numbers.begin(), numbers.end());
  const std::array hints{Cache::normal, Cache::streaming, Cache::l2, Cache::prefetch};
  Harness harness;
  const In<T> in = harness.input(values);
  const InOut<T> out = harness.output<T>(20 * span);
  std::vector<T> expected(20 * span);
  const bool ran = harness.run(Grid{1}, Block{threads}, [&] {
    const Shared<T> tile("tile", span);
    for (int row = 0; row < 20; ++row) {
      const int width = 1 << (row / 4);
      const Index first = thread_id() * width;
      Values<T> lanes = in.load_if(thread_id() != 2, first, width, hints.at(row % 4));
      std::ranges::reverse(lanes);
      tile.store(thread_id() * 16, lanes);
      out.store(row * span + first, tile.load(thread_id() * 16, width), hints.at(row % 4));
      for (int i = 0; i < threads * width; ++i)
        expected[row * span + i] = i / width == 2 ? T(0) : values[i ^ (width - 1)];
    }
  });
  if (ran) CHECK(harness.read(out) == expected);
}

TEST_CASE("shared memory past 48 KB works where the device has it") {
  // The two kernels differ in the size of their last array alone.
  for (const int wanted : {13'000, 40'000}) {
    Harness harness;
    const int count = static_cast<int>(
        std::min<std::int64_t>(harness.device().max_shared_bytes / 4 - 128, wanted));
    const InOut<int> out = harness.output<int>(count);
    const bool ran = harness.run(Grid{1}, Block{64}, [&] {
      const Shared<int> ones("ones", 64);
      const Shared<int> up("up", count);
      const Index n = argument("n", count);
      ones[thread_id()] = 1;
      for (const Index i : range(thread_id(), n, 64)) up[i] = cast<int>(i);
      barrier();
      for (const Index i : range(thread_id(), n, 64))
        out[n - 1 - i] = up[n - 1 - i] + ones[63 - thread_id()];
    });
    if (ran) CHECK(harness.read(out) == counting(count, 1));
  }
}

TEST_CASE_TEMPLATE("integer atomics see every thread", T, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t) {
  Harness harness;
  const InOut<T> out = harness.output<T>(8), tickets = harness.output<T>(96);
  if (!harness.run(Grid{3}, Block{32}, [&] {
        const Value<T> t = cast<T>(global_id());
        atomic_add(tickets[cast<index_t>(atomic_add(out[0], 1))], 1);
        atomic_max(out[1], t);
        atomic_min(out[2], 5 - t);
        atomic_or(out[3], T{1} << t % 30);
        atomic_xor(out[4], t * t);
        atomic_add(out[6], cast<T>(atomic_compare_exchange(out[5], 0, 9) == 0));
        const Shared<T> local("local", 1);
        when(thread_id() == 0, [&] { local[0] = 0x7F; });
        barrier();
        atomic_and(local[0], ~(T{1} << t % 4));
        barrier();
        atomic_exchange(out[7], local[0]);
        fence();
      })) {
    return;
  }
  T squares = 0;
  for (T t = 0; t < 96; ++t) squares ^= t * t;
  CHECK(harness.read(out) ==
        std::vector<T>{96, 95, T(std::is_signed_v<T> ? -90 : 0), 0x3FFFFFFF, squares, 9, 1, 0x70});
  CHECK(harness.read(tickets) == std::vector<T>(96, 1));
}

TEST_CASE_TEMPLATE("real atomics add in shared and global memory", T, float, double) {
  Harness harness;
  const InOut<T> out = harness.output<T>(1);
  if (!harness.run(Grid{4}, Block{32}, [&] {
        const Shared<T> local("local", 1);
        when(thread_id() == 0, [&] { local[0] = 0; });
        barrier();
        atomic_add(local[0], cast<T>(global_id()) / 2);
        barrier();
        when(thread_id() == 0, [&] { atomic_add(out[0], local[0]); });
      })) {
    return;
  }
  CHECK(harness.read(out)[0] == 127 * 128 / 4);
}

}  // namespace
}  // namespace hone::test
