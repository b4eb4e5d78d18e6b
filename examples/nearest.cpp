// The worked kernel of docs/dsl.md: each point's distance to the nearest of a set of sites.

#include <algorithm>
#include <cmath>
#include <hone/tuner.hpp>

namespace {

using namespace hone;

struct Nearest {
  static constexpr auto name = "nearest";
  /// A point or a site is this many consecutive numbers.
  static constexpr int dims = 3;

  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, points), (std::int64_t, sites));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block), (int, unroll));
  };

  static Arguments arguments(const Problem& p) {
    return {{"distances", p.points}, {"points", p.points * dims}, {"sites", p.sites * dims}};
  }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo& device) {
    s.choose(&Config::block, powers_of_two(32, std::min(device.max_block, 512)), Default{128});
    s.choose(&Config::unroll, {1, 2, 4, 8}, Default{1});
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<float> distances,
                   In<float> points, In<float> sites) {
    plan.launch("nearest", Threads{p.points}, Block{c.block}, [&] {
      // 1. Sizes, and this thread's point.
      const Index point_count = argument("point_count", p.points);
      const Index site_count = argument("site_count", p.sites);
      const Index i = let("i", global_id());
      Values<float> point;
      for (int d = 0; d < dims; ++d) point.push_back(points.load_if(i < point_count, i * dims + d));

      // 2. What changes as the kernel runs.
      const Shared<float> tile("tile", c.block * dims);
      Var<float> least("least", INFINITY);

      // 3. The block loads a tile of sites.
      for (const Index first : range(0, site_count, c.block).named("first")) {
        const Index count = let("count", min(site_count - first, c.block));
        for (const Index k : range(thread_id(), count * dims, c.block).named("k")) {
          tile[k] = sites[first * dims + k];
        }
        barrier();

        // 4. Each thread compares its point with the whole tile.
        for (const Index j : range(count, Unroll{c.unroll}).named("j")) {
          Value<float> square = 0.F;
          for (int d = 0; d < dims; ++d) {
            const Value<float> gap = let("gap", point[d] - tile[j * dims + d]);
            square = square + gap * gap;
          }
          least = min(least, square);
        }
        barrier();
      }

      // 5. The result.
      when(i < point_count, [&] { distances[i] = sqrt(least); });
    });
  }

  static void reference(const Problem& p, std::span<float> distances, std::span<const float> points,
                        std::span<const float> sites) {
    for (std::int64_t i = 0; i < p.points; ++i) {
      distances[i] = INFINITY;
      for (std::int64_t j = 0; j < p.sites; ++j) {
        const float* a = &points[i * dims];
        const float* b = &sites[j * dims];
        distances[i] = std::min(distances[i], std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
      }
    }
  }
};

}  // namespace

int main(int argc, char** argv) { return hone::command_line(argc, argv, {Nearest{}}); }
