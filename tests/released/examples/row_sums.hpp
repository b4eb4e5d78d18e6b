#pragma once

#include <hone/dsl.hpp>

namespace example {

using namespace hone;

struct RowSums {
  static constexpr auto name = "row_sums";
  struct Problem {
    BOOST_HANA_DEFINE_STRUCT(Problem, (std::int64_t, rows), (std::int64_t, cols));
  };
  struct Config {
    BOOST_HANA_DEFINE_STRUCT(Config, (int, block), (int, lanes), (int, unroll));
  };

  static Arguments arguments(const Problem& p) {
    return {{"sums", p.rows}, {"a", p.rows * p.cols}};
  }

  static void space(Space<Config>& s, const Problem&, const DeviceInfo& device) {
    s.choose(&Config::block, powers_of_two(32, device.max_block), Default{128});
    s.choose(&Config::lanes, powers_of_two(1, 256), Default{32});
    s.choose(&Config::unroll, {1, 2, 4, 8}, Default{1});
    s.require("a row's lanes fit in one block", &Config::lanes, &Config::block, std::less_equal{});
  }

  static void plan(Plan& plan, const Problem& p, const Config& c, Out<float> sums, In<float> a) {
    plan.launch("row_sums", Threads{p.rows * c.lanes}, Block{c.block}, [&] {
      const Index rows = argument("rows", p.rows), cols = argument("cols", p.cols);
      const Index row = let("row", global_id() / c.lanes),
                  lane = let("lane", global_id() % c.lanes);
      Var<float> partial("partial", 0.F);
      when(row < rows, [&] {
        for (Index j : range(lane, cols, c.lanes, Unroll{c.unroll})) partial += a[row * cols + j];
      });
      const Value<float> sum = group_sum(partial, c.lanes);
      when(all(row < rows, lane == 0), [&] { sums[row] = sum; });
    });
  }

  static void reference(const Problem& p, std::span<float> sums, std::span<const float> a) {
    for (std::int64_t row = 0; row < p.rows; ++row) {
      double sum = 0;
      for (const float value : a.subspan(row * p.cols, p.cols)) sum += value;
      sums[row] = static_cast<float>(sum);
    }
  }
};

}  // namespace example
