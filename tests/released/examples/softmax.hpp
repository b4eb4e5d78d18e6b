#pragma once

// A softmax of each row in one kernel, for float or f16, with two algorithms for the tuner to try.

#include <algorithm>
#include <cmath>
#include <hone/dsl.hpp>
#include <numbers>

namespace example {

using namespace hone;

template <class T>
struct Softmax {
  static constexpr auto name = "softmax";
  static constexpr auto summary = "the softmax of each row of a matrix";

  /// `registers` reads a row once and holds it. `rereads` passes over it three times, so it takes
  /// rows of any length.
  enum class Algorithm { rereads, registers };

  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, rows), (std::int64_t, cols));
  };
  /// A block has a row, and each thread takes `chunk` vectors of it at a time.
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (Algorithm, algorithm), (int, block), (int, vector),
                             (int, chunk));
  };

  static Settings tags() { return {{"type", std::string(to_string(type_of<T>))}}; }
  static Problem default_problem(const DeviceInfo&) { return {.rows = 16384, .cols = 4096}; }
  static Arguments arguments(const Problem& p) {
    return {{"y", p.rows * p.cols}, {"x", p.rows * p.cols}};
  }

  static void space(Space<Config>& s, const Problem& p, const DeviceInfo& device) {
    s.choose(&Config::algorithm, {Algorithm::rereads, Algorithm::registers},
             Default{Algorithm::rereads});
    s.choose(&Config::block, powers_of_two(32, std::min(device.max_block, 1024)), Default{128});
    s.choose(&Config::vector, powers_of_two(1, 16 / sizeof(T)), Default{1});
    s.choose(&Config::chunk, powers_of_two(1, 16), Default{4});
    s.require("rows are whole vectors", &Config::vector,
              [=](int vector) { return p.cols % vector == 0; });
    s.require("the registers hold a whole row", &Config::algorithm, &Config::block, &Config::vector,
              &Config::chunk, [=](Algorithm algorithm, int block, int vector, int chunk) {
                return algorithm == Algorithm::rereads || block * vector * chunk >= p.cols;
              });
    s.prefer("a thread holds at most 64 values", &Config::vector, &Config::chunk,
             [](int vector, int chunk) { return vector * chunk <= 64; });
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<T> y, In<T> x) {
    plan.launch("softmax", Grid{p.rows}, Block{c.block}, [&] {
      const Index cols = argument("cols", p.cols);
      const Index row = let("row", block_id() * cols);
      const auto column = [&](const Index& start, int i) {
        return start + (i * c.block + thread_id()) * c.vector;
      };

      // Past the end of the row a value is minus infinity, which counts for nothing.
      const auto load_piece = [&](const Index& start) {
        Values<float> values;
        for (int i = 0; i < c.chunk; ++i) {
          const Value<bool> inside = column(start, i) < cols;
          for (const Value<T>& value : x.load_if(inside, row + column(start, i), c.vector)) {
            values.push_back(select(inside, cast<float>(value), -INFINITY));
          }
        }
        return values;
      };
      const bool holds_row = c.algorithm == Algorithm::registers;
      const Values<float> held = holds_row ? load_piece(0) : Values<float>{};
      const auto each_piece = [&](const auto& visit) {
        if (holds_row) return visit(Index(0), held);
        for (Index start : range(0, cols, c.block * c.vector * c.chunk))
          visit(start, load_piece(start));
      };

      Var<float> largest("largest", -INFINITY);
      each_piece([&](const Index&, const Values<float>& values) {
        for (const Value<float>& value : values) largest = max(largest, value);
      });
      const Value<float> top = let("top", group_max(largest, c.block));
      const auto weight = [&](const Value<float>& value) {
        return exp2((value - top) * std::numbers::log2e_v<float>);
      };

      Var<float> sum("sum", 0.F);
      each_piece([&](const Index&, const Values<float>& values) {
        for (const Value<float>& value : values) sum += weight(value);
      });
      const Value<float> scale = let("scale", 1.F / group_sum(sum, c.block));

      each_piece([&](const Index& start, const Values<float>& values) {
        for (int i = 0; i < c.chunk; ++i) {
          Values<T> lanes;
          for (int v = 0; v < c.vector; ++v)
            lanes.push_back(cast<T>(weight(values[i * c.vector + v]) * scale));
          when(column(start, i) < cols, [&] { y.store(row + column(start, i), lanes); });
        }
      });
    });
  }

  static void reference(const Problem& p, std::span<T> y, std::span<const T> x) {
    parallel_for(p.rows, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t first = begin * p.cols; first < end * p.cols; first += p.cols) {
        float largest = -INFINITY;
        for (const T value : x.subspan(first, p.cols)) largest = std::max(largest, float(value));
        double sum = 0;
        for (const T value : x.subspan(first, p.cols)) sum += std::exp(float(value) - largest);
        for (std::int64_t i = first; i < first + p.cols; ++i)
          y[i] = T(std::exp(float(x[i]) - largest) / float(sum));
      }
    });
  }
};

}  // namespace example
