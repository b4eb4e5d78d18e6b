#pragma once

// The number as words, and its conversion from and to limbs.

#include "workloads/prp/geometry.hpp"

namespace hone::mersenne {

struct Words {
  Words(Plan& plan, const Geometry& of_geometry, int of_height);

  /// Launches the kernels that make balanced words of any p bits.
  void unpack(Plan& plan, const In<Prp::Limb>& limbs) const;
  /// Launches the kernels that give the least residue. Each word, with its carry, is within ±2^b.
  void pack(Plan& plan, const Memory<Prp::Limb>& limbs) const;

  Geometry geometry;
  int height;
  /// Both words of each complex number, column after column.
  InOut<std::int32_t> values;
  /// What is still to be added to the first word of each tile, for each row.
  InOut<double> carries;

 private:
  std::int64_t chunk_limbs_, chunks_;
  InOut<std::int32_t> signs_;
};

}  // namespace hone::mersenne
