#pragma once

#include "hone/runtime/source.hpp"
#include "tuner/t1/fill.hpp"

namespace hone::t1 {

/// An argument that lives in the device's memory.
struct Array {
  detail::Slot slot;
  Layout layout;
  /// Either may be empty.
  Fill initial, expected;
  /// Infinite if it is not compared.
  std::optional<Tolerance> tolerance;
  /// Whether it fills the CUDA variable of its name.
  bool is_symbol = false;
};

/// One place in the kernel's list of parameters: an array, a value, or local memory.
struct Passed {
  std::optional<int> array;
  std::optional<KernelArgument> value;
  std::optional<Section> local_size;
  std::int64_t element_bytes = 0;
};

struct KernelArguments {
  std::vector<Array> arrays;
  std::vector<Passed> passed;
  bool has_reference = false;
  /// The arrays' sizes and the scalars' bytes.
  std::string shape;
};

/// From Arguments and ReferenceArguments.
KernelArguments read_arguments(const Section& specification, Backend language, const Scope& scope);

}  // namespace hone::t1
