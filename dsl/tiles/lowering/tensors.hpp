#pragma once

// Where a program's tensors are. Each question about a size or a stride becomes a condition of the
// plan, so ask only what the kernel goes by.

#include "dsl/tiles/program/program.hpp"
#include "hone/dsl/plan.hpp"

namespace hone::tiling {

struct TensorView {
  std::string name;
  Type type = Type::f32;
  detail::MemoryHandle memory;
  /// In elements.
  std::vector<Size> sizes, strides;
  /// Its address, modulo 16 bytes.
  Size misalignment;
  /// Whether each row may be written up to the next multiple of 16 bytes.
  bool is_padded = false;

  /// An axis along which elements are neighbours, or -1.
  [[nodiscard]] int unit_axis() const;
  /// Whether each row along that axis starts at a multiple of `width` elements.
  [[nodiscard]] bool is_aligned(int unit, int width) const;
  /// From its first element to its last.
  [[nodiscard]] Size reach() const;
};

/// All that a program's launches share.
struct Surroundings {
  Plan& plan;
  /// Beside the program's axes and tensors.
  std::vector<Size> sizes;
  std::vector<TensorView> tensors;

  /// Gives memory to the program's next tensor, which is a temporary one.
  void add_temporary(const Program& program, int unit_axis);

  // These are for use in a kernel.
  [[nodiscard]] Index size(const Program& program, int axis) const;
  [[nodiscard]] Index stride(const Program& program, int tensor, int axis) const;
};

/// A kernel's argument, or a constant.
Index on_device(std::string_view name, Size size);

}  // namespace hone::tiling
