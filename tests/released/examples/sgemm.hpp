#pragma once

// C = AB for row-major floats. A block takes a tile of C and walks along k, with two stages of A
// and B in shared memory; each thread keeps a small tile of C in registers.

#include <algorithm>
#include <hone/dsl.hpp>

namespace example {

using namespace hone;

struct Sgemm {
  static constexpr auto name = "sgemm";
  static constexpr auto summary = "a register-tiled product of two float matrices";
  /// Threads read shared memory in vectors of this many floats.
  static constexpr int quad = 4;

  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, m), (std::int64_t, n), (std::int64_t, k));
  };
  /// `lanes_n` of 32 neighbouring threads lie along n. With `aligned`, global accesses are vectors
  /// and have no guards, which needs sizes that are whole tiles.
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, tile_m), (int, tile_n), (int, tile_k), (int, thread_m),
                             (int, thread_n), (int, lanes_n), (int, min_blocks), (bool, aligned));
  };

  static Problem default_problem(const DeviceInfo&) { return {4096, 4096, 4096}; }
  static Arguments arguments(const Problem& p) {
    return {{"c", p.m * p.n}, {"a", p.m * p.k}, {"b", p.k * p.n}};
  }
  static Work work(const Problem& p) {
    return {.bytes = 4 * double(p.m * p.n + p.m * p.k + p.k * p.n),
            .operations = 2 * double(p.m * p.n) * double(p.k)};
  }

  static void space(Space<Config>& s, const Problem& p, const DeviceInfo& device) {
    using C = Config;
    s.choose(&C::tile_m, {64, 128, 256}, Default{64});
    s.choose(&C::tile_n, {64, 128, 256}, Default{64});
    s.choose(&C::tile_k, {8, 16}, Default{8});
    s.choose(&C::thread_m, {4, 8, 16}, Default{8});
    s.choose(&C::thread_n, {4, 8, 16}, Default{4});
    s.choose(&C::lanes_n, {4, 8}, Default{8});
    s.choose(&C::min_blocks, {1, 2, 3, 4}, Default{1});
    s.choose(&C::aligned, {false, true}, Default{false});
    s.require("the threads make whole groups of 32, and share the loads evenly", &C::tile_m,
              &C::tile_n, &C::tile_k, &C::thread_m, &C::thread_n, &C::lanes_n,
              [most = device.max_block](int tile_m, int tile_n, int tile_k, int thread_m,
                                        int thread_n, int lanes_n) {
                const int down = tile_m / thread_m, across = tile_n / thread_n;
                return across >= lanes_n && down >= 32 / lanes_n && down * across <= most &&
                       down * across * quad <= std::min(tile_m, tile_n) * tile_k;
              });
    s.require("aligned sizes are whole tiles", &C::aligned, &C::tile_m, &C::tile_n, &C::tile_k,
              [=](bool aligned, int m, int n, int k) {
                return !aligned || (p.m % m == 0 && p.n % n == 0 && p.k % k == 0);
              });
    s.prefer("the sums fit in the registers", &C::tile_m, &C::tile_n, &C::thread_m, &C::thread_n,
             &C::min_blocks, [](int tile_m, int tile_n, int thread_m, int thread_n, int blocks) {
               return thread_m * thread_n <= 128 && 2 * tile_m * tile_n * blocks <= 65536;
             });
  }

  /// Copies a block's rows x cols piece of a matrix to shared memory, by way of registers.
  struct Staging {
    In<float> matrix;
    Index matrix_rows, matrix_cols;
    int rows, cols, threads, width;

    [[nodiscard]] int count() const { return rows * cols / (threads * width); }
    [[nodiscard]] Index row(int i) const {
      return thread_id() / (cols / width) + i * threads * width / cols;
    }
    [[nodiscard]] Index col(int i) const {
      return thread_id() % (cols / width) * width + i * threads * width % cols;
    }

    [[nodiscard]] std::vector<Values<float>> fetch(const Index& top, const Index& left,
                                                   const Value<bool>& wanted) const {
      std::vector<Values<float>> pieces;
      for (int i = 0; i < count(); ++i) {
        const Index r = top + row(i), c = left + col(i);
        const Value<bool> inside = width > 1 ? wanted : all(r < matrix_rows, c < matrix_cols);
        pieces.push_back(matrix.load_if(inside, r * matrix_cols + c, width));
      }
      return pieces;
    }
  };

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<float> product, In<float> a,
                   In<float> b) {
    const int down = c.tile_m / c.thread_m, across = c.tile_n / c.thread_n, threads = down * across;
    // A is stored transposed. The padding spreads a column's writes over the banks.
    const int a_pitch = c.tile_m + quad;
    const int width = c.aligned ? quad : 1;

    const auto kernel = [&] {
      const Index m = argument("m", p.m), n = argument("n", p.n), k = argument("k", p.k);
      const Index top = let("top", block_id(1) * c.tile_m),
                  left = let("left", block_id(0) * c.tile_n);
      const Index group = thread_id() / 32, lane = thread_id() % 32;
      const int groups_across = across / c.lanes_n;
      const Index own_row =
          let("own_row", (group / groups_across * (32 / c.lanes_n) + lane / c.lanes_n) * quad);
      const Index own_col =
          let("own_col", (group % groups_across * c.lanes_n + lane % c.lanes_n) * quad);

      const Shared<float> a_tile("a_tile", 2 * c.tile_k * a_pitch),
          b_tile("b_tile", 2 * c.tile_k * c.tile_n);
      const Staging a_in{a, m, k, c.tile_m, c.tile_k, threads, width},
          b_in{b, k, n, c.tile_k, c.tile_n, threads, width};
      const auto fetch = [&](const Index& depth) {
        auto of_a = a_in.fetch(top, depth, depth < k);
        return std::pair(std::move(of_a), b_in.fetch(depth, left, depth < k));
      };
      const auto stage = [&](const Index& first, const auto& fetched) {
        for (int i = 0; i < a_in.count(); ++i) {
          for (int v = 0; v < width; ++v)
            a_tile[(first + a_in.col(i) + v) * a_pitch + a_in.row(i)] = fetched.first[i][v];
        }
        for (int i = 0; i < b_in.count(); ++i)
          b_tile.store((first + b_in.row(i)) * c.tile_n + b_in.col(i), fetched.second[i]);
        barrier();
      };
      // A thread's column of A and then its row of B, at one depth of the stages.
      const auto fragments = [&](const Index& depth) {
        Values<float> values;
        const auto append = [&](const Values<float>& more) {
          values.insert(values.end(), more.begin(), more.end());
        };
        for (int i = 0; i < c.thread_m; i += quad)
          append(a_tile.load(depth * a_pitch + own_row + i * down, quad));
        for (int j = 0; j < c.thread_n; j += quad)
          append(b_tile.load(depth * c.tile_n + own_col + j * across, quad));
        return values;
      };

      auto sums = variables<float>("sum", c.thread_m * c.thread_n, 0.F);
      stage(0, fetch(0));
      std::vector<Var<float>> ahead;
      for (const Value<float>& value : fragments(0)) ahead.emplace_back("ahead", value);

      // Both the next tile and the next fragments are on their way while these are multiplied.
      for (Index depth : range(0, k, c.tile_k, Unroll{1}).named("depth")) {
        const Index current = let("current", depth & c.tile_k),
                    other = let("other", current ^ c.tile_k);
        const auto fetched = fetch(depth + c.tile_k);
        Values<float> now = snapshot(ahead);
        for (int step = 1; step <= c.tile_k; ++step) {
          if (step == c.tile_k) stage(other, fetched);
          Values<float> next = fragments(step < c.tile_k ? current + step : other);
          if (step == c.tile_k) std::ranges::copy(next, ahead.begin());
          for (int i = 0; i < c.thread_m * c.thread_n; ++i) {
            sums[i] = fma(now[i / c.thread_n], now[c.thread_m + i % c.thread_n], sums[i]);
          }
          now = std::move(next);
        }
      }

      for (int i = 0; i < c.thread_m; ++i) {
        const Index row = top + own_row + (i / quad * quad * down + i % quad);
        for (int j = 0; j < c.thread_n; j += width) {
          const Index col = left + own_col + (j / quad * quad * across + j % quad);
          const Values<float> lanes(&sums[i * c.thread_n + j], &sums[i * c.thread_n + j] + width);
          when(any(Value<bool>(c.aligned), all(row < m, col < n)),
               [&] { product.store(row * n + col, lanes); });
        }
      }
    };
    plan.launch("sgemm", Grid{ceil_div(p.n, c.tile_n), ceil_div(p.m, c.tile_m)}, Block{threads},
                kernel, {.min_blocks = c.min_blocks});
  }

  /// The host would take minutes, so the reference is the plainest possible kernel.
  static void reference_plan(Plan& plan, const Problem& p, Out<float> product, In<float> a,
                             In<float> b) {
    plan.launch("plain_sgemm", Threads{p.n, p.m}, Block{16, 16}, [&] {
      const Index m = argument("m", p.m), n = argument("n", p.n), k = argument("k", p.k);
      const Index row = global_id(1), col = global_id(0);
      when(all(row < m, col < n), [&] {
        Var<float> sum("sum", 0.F);
        for (Index i : range(k)) sum += a[row * k + i] * b[i * n + col];
        product[row * n + col] = sum;
      });
    });
  }
};

}  // namespace example
