#pragma once

#include "hone/ttm.hpp"

namespace hone::detail {

/// What the command line asks for.
template <class T>
struct TtmRequest {
  enum class Matrix { ones, random, file };
  enum class Cpu { no, serial, threads };

  /// Empty for a synthetic tensor.
  std::optional<Fibres<T>> fibres;
  double sort_us = 0;
  Matrix matrix = Matrix::random;
  std::vector<T> matrix_values;
  Cpu cpu = Cpu::no;
  std::string output;
};

}  // namespace hone::detail
