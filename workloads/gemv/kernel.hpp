#pragma once

#include "workloads/gemv/tiling.hpp"

namespace hone::detail {

template <class T>
struct GemvJob {
  std::string name;
  GemvSizes<Size> p;
  const GemvConfig& c;
  In<T> a, x;
  /// Records what becomes of a whole sum. One thread runs it, once for each element of y.
  std::function<void(const Index& output, const Value<gemv_sum_t<T>>& sum)> write;
};

template <class T>
void plan_gemv(Plan& plan, const GemvJob<T>& job);

}  // namespace hone::detail
