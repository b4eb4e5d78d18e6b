// A product of bf16 matrices on Hopper, C = A B^T, written at the thread level and checked on the
// host. docs/hardware.md explains it.

#include <cstdio>
#include <hone/dsl/check.hpp>
#include <hone/hardware.hpp>

using namespace hone;
using namespace hone::hardware;

struct Product {
  static constexpr auto name = "product";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (int, m), (int, n), (int, k));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, tile_n), (int, stages));
  };

  static Arguments arguments(const Problem& p) {
    return {{"out", p.m * p.n}, {"a", p.m * p.k}, {"b", p.n * p.k}};
  }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo&) {
    s.choose(&Config::tile_n, {64, 128, 256}, Default{128});
    s.choose(&Config::stages, {2, 3, 4}, Default{3});
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<float> out, In<bf16> a,
                   In<bf16> b) {
    const int steps = static_cast<int>(ceil_div(p.k, 64));
    const Grid grid{ceil_div(p.m, 64), ceil_div(p.n, c.tile_n)};
    plan.launch("product", grid, Block{128 + 32}, [&] {
      const Index top = block_id(0) * 64, left = block_id(1) * c.tile_n;
      const SharedTile<bf16> a_tile("a_tile", 64, 64, c.stages);
      const SharedTile<bf16> b_tile("b_tile", c.tile_n, 64, c.stages);
      const TensorMap<bf16> a_map(a, {p.m, p.k}, {p.k, 1}, {64, 64}, BoxLayout::swizzled);
      const TensorMap<bf16> b_map(b, {p.n, p.k}, {p.k, 1}, {c.tile_n, 64}, BoxLayout::swizzled);
      const Barriers full("full", c.stages, 1), empty("empty", c.stages, 1);
      const auto parity = [&](Index step) { return cast<int>(step / c.stages % 2); };
      barrier();

      when(thread_id() == 128, [&] {
        for (Index step : range(steps)) {
          const Index stage = step % c.stages;
          empty[stage].wait(parity(step) ^ 1);
          full[stage].arrive_and_expect((64 + c.tile_n) * 64 * 2);
          a_map.load(address(a_tile, a_tile.at(0, 0, stage)), {top, step * 64}, full[stage]);
          b_map.load(address(b_tile, b_tile.at(0, 0, stage)), {left, step * 64}, full[stage]);
        }
      });

      when(thread_id() < 128, [&] {
        const Array<float> sums("sums", c.tile_n / 2);
        for (Index step : range(steps)) {
          const Index stage = step % c.stages;
          full[stage].wait(parity(step));
          begin_products();
          for (int k = 0; k < 64; k += 16) {
            multiply_async(address(sums, 0), c.tile_n, a_tile.along_rows(0, k, stage),
                           b_tile.along_rows(0, k, stage), step + k > 0);
          }
          commit_products();
          wait_for_products(1);
          when(all(step > 0, thread_id() == 0), [&] { empty[(step - 1) % c.stages].arrive(); });
        }
        wait_for_products(0, sums);

        const Index t = thread_id();
        for (int i = 0; i < c.tile_n / 2; ++i) {
          const Index row = top + t / 32 * 16 + t % 32 / 4 + (i & 2) * 4;
          const Index col = left + i / 4 * 8 + t % 4 * 2 + (i & 1);
          when(all(row < p.m, col < p.n), [&] { out[row * p.n + col] = sums[i]; });
        }
      });
    });
  }

  static void reference(const Problem& p, std::span<float> out, std::span<const bf16> a,
                        std::span<const bf16> b) {
    for (int i = 0; i < p.m * p.n; ++i) {
      double sum = 0;
      for (int k = 0; k < p.k; ++k)
        sum += double{float(a[i / p.n * p.k + k])} * float(b[i % p.n * p.k + k]);
      out[i] = static_cast<float>(sum);
    }
  }
};

int main() {
  const CheckResult result = check(Product{}, {{"m", 70}, {"n", 150}, {"k", 328}},
                                   {.sample = 9, .devices = {device_profile("h100")}});
  std::puts(to_string(result).c_str());
  return result.ok() ? 0 : 1;
}
