#pragma once

// The kernels between the two transforms of the columns: they transform the rows, square or
// multiply, and transform back.

#include "workloads/prp/twiddles.hpp"

namespace hone::mersenne {

class Rows {
 public:
  Rows(Plan& plan, const Geometry& geometry, const PrpConfig& config, const Roots& roots);

  void square(const InOut<double>& data) const;
  /// `spectrum` is a buffer like the other two, which it overwrites.
  void multiply(const InOut<double>& data, const InOut<double>& factor,
                const InOut<double>& spectrum) const;

 private:
  class Kernel;

  void launch(std::string_view name, const std::function<void(const Kernel&)>& body) const;
  void forward_middle(const InOut<double>& to, const InOut<double>& from) const;
  void inverse_middle(const InOut<double>& data) const;
  void middle_pass(int stage, bool forward, const InOut<double>& to,
                   const InOut<double>& from) const;
  /// The frequency, in the whole transform, of that part of a pair before a middle stage.
  [[nodiscard]] Index frequency(const Index& pair, const Index& part, int stage) const;

  Plan& plan_;
  Geometry geometry_;
  PrpConfig config_;
  Roots roots_;
  Stages middle_, stages_;
  StageTwiddles last_twiddles_;
  KernelOptions options_;
};

}  // namespace hone::mersenne
