#pragma once

// A 5 x 5 binomial blur whose blocks stage their tile, with its halo, in shared memory.

#include <algorithm>
#include <hone/dsl.hpp>

namespace example {

using namespace hone;

struct Stencil {
  static constexpr auto name = "stencil";
  static constexpr auto summary = "a 5 x 5 blur of an image whose edges repeat";
  static constexpr int radius = 2;
  static constexpr std::array<float, 5> weights{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};

  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, height), (std::int64_t, width));
  };
  /// A thread computes `pixels` outputs, one below the other.
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block_x), (int, block_y), (int, pixels));
  };

  static Problem default_problem(const DeviceInfo&) { return {.height = 2048, .width = 2048}; }

  static Arguments arguments(const Problem& p) {
    return {{"blurred", p.height * p.width}, {"image", p.height * p.width}};
  }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo& device) {
    s.choose(&Config::block_x, powers_of_two(16, 256), Default{32});
    s.choose(&Config::block_y, powers_of_two(1, 32), Default{4});
    s.choose(&Config::pixels, {1, 2, 4, 8}, Default{2});
    s.require("a block fits the device", &Config::block_x, &Config::block_y,
              [most = device.max_block](int x, int y) { return x * y <= most; });
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<float> blurred,
                   In<float> image) {
    const int tile_rows = c.block_y * c.pixels;
    const int pitch = c.block_x + 2 * radius;
    const int staged = (tile_rows + 2 * radius) * pitch;
    const Grid grid{ceil_div(p.width, c.block_x), ceil_div(p.height, tile_rows)};

    plan.launch("stencil", grid, Block{c.block_x, c.block_y}, [&] {
      const Index height = argument("height", p.height), width = argument("width", p.width);
      const Index top = let("top", block_id(1) * tile_rows),
                  left = let("left", block_id(0) * c.block_x);
      const auto clamp = [](const Index& i, const Index& size) { return min(max(i, 0), size - 1); };

      const Shared<float> tile("tile", staged);
      for (Index i : range(thread_rank(), staged, c.block_x * c.block_y)) {
        tile[i] = image[clamp(top + i / pitch - radius, height) * width +
                        clamp(left + i % pitch - radius, width)];
      }
      barrier();

      // The blur is separable, so a thread's outputs share the sums along their rows.
      const Index first = let("first", thread_id(1) * c.pixels);
      Values<float> across;
      for (int row = 0; row < c.pixels + 2 * radius; ++row) {
        across.push_back(
            weigh([&](int k) { return tile[(first + row) * pitch + thread_id(0) + k]; }));
      }
      for (int pixel = 0; pixel < c.pixels; ++pixel) {
        const Index y = top + first + pixel, x = global_id(0);
        when(all(y < height, x < width),
             [&] { blurred[y * width + x] = weigh([&](int k) { return across[pixel + k]; }); });
      }
    });
  }

  static void reference(const Problem& p, std::span<float> blurred, std::span<const float> image) {
    const auto at = [&](std::int64_t y, std::int64_t x) {
      return image[std::clamp<std::int64_t>(y, 0, p.height - 1) * p.width +
                   std::clamp<std::int64_t>(x, 0, p.width - 1)];
    };
    parallel_for(p.height * p.width, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        blurred[i] = 0;
        for (int k = 0; k < 25; ++k) {
          blurred[i] += weights.at(k / 5) * weights.at(k % 5) *
                        at(i / p.width + k / 5 - radius, i % p.width + k % 5 - radius);
        }
      }
    });
  }

 private:
  template <class Term>
  static Value<float> weigh(const Term& term) {
    Value<float> sum = term(0) * weights[0];
    for (int k = 1; k <= 2 * radius; ++k) sum = fma(term(k), weights.at(k), sum);
    return sum;
  }
};

}  // namespace example
