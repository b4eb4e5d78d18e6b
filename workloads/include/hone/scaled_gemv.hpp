#pragma once

// The workload behind the form of hone::gemv that takes alpha and beta.

#include "hone/gemv.hpp"

namespace hone {

/// y = alpha Ax + beta y. It has the types, problems and configs of Gemv, and is tuned by itself.
template <class T>
struct ScaledGemv : Gemv<T> {
  static constexpr auto name = "scaled_gemv";
  static constexpr auto summary = "matrix times vector as in BLAS, y = alpha Ax + beta y";
  static constexpr auto origin_in_hone = detail::Origin::later_release;
  using Problem = GemvProblem;
  /// The type of alpha and beta: float for f16 and bf16, and otherwise T.
  using Factor = detail::gemv_sum_t<T>;

  static Arguments arguments(const Problem& p);
  static Work work(const Problem& p);
  static void plan(Plan& plan, const Problem& p, const GemvConfig& c, InOut<T> y, In<T> a, In<T> x,
                   Scalar<Factor> alpha, Scalar<Factor> beta);
  static void inputs(const Problem& p, std::span<T> y, std::span<T> a, std::span<T> x,
                     Factor& alpha, Factor& beta);
  static Tolerance reference(const Problem& p, std::span<T> y, std::span<const T> a,
                             std::span<const T> x, Factor alpha, Factor beta);

  static std::vector<detail::SizeRange> ranges(const DeviceInfo& device);
  using Twin = detail::TwinOf<&ScaledGemv::plan, Problem>;
  static void plan_with_symbols(Plan& plan, const detail::Symbolic<Problem>& p, const GemvConfig& c,
                                InOut<T> y, In<T> a, In<T> x, Scalar<Factor> alpha,
                                Scalar<Factor> beta);
};

/// The launcher behind that form of `gemv`, to configure it, tune it or bind a problem.
template <class T>
const Launcher<ScaledGemv<T>>& scaled_gemv_launcher();

}  // namespace hone
