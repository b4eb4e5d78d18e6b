#pragma once

// The kernels around the carry: they transform the columns back to words, and forward again.

#include "workloads/prp/relay.hpp"
#include "workloads/prp/twiddles.hpp"
#include "workloads/prp/words.hpp"

namespace hone::mersenne {

/// What the column kernels of every config of one geometry share.
struct ColumnBuffers {
  InOut<double> data;
  Words words;
  WeightTables weights;
  InOut<std::uint32_t> roundoffs;
};

class Columns {
 public:
  Columns(Plan& plan, const PrpConfig& config, const ColumnBuffers& buffers);

  /// From the words to the data.
  void forward() const;
  /// From the data to the words. `gain` makes up for row transforms that the data has not had.
  void inverse(double gain) const;
  /// Both in one launch, in place, and without the words.
  void inverse_and_forward(const Relay& relay) const;

 private:
  class Kernel;

  Plan& plan_;
  PrpConfig config_;
  const ColumnBuffers& buffers_;
  const Geometry& geometry_;
  Stages stages_;
  StageTwiddles twiddles_;
  KernelOptions options_;
};

}  // namespace hone::mersenne
