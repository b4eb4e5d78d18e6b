#pragma once

// What differs between the back ends' languages. The emitter writes everything else.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dsl/hardware/backends.hpp"
#include "dsl/ir/usage.hpp"

namespace hone::detail {

/// The words of a dialect. Types are indexed by Type; the emitter never asks for Type::index.
struct Vocabulary {
  std::array<std::string_view, 14> types;
  std::string_view long_suffix;
  std::string_view helper, global, shared_pointer, shared_array, constant_array, restrict;
  std::string_view barrier;
};

/// Types here are concrete, and text arguments are whole expressions.
class Dialect {
 public:
  Dialect(const Vocabulary& vocabulary, const DeviceInfo& device)
      : words(vocabulary),
        traits(traits_of(device.backend)),
        features(device.features()),
        may_be_pocl(device.kind == DeviceKind::cpu && device.fence_language == 0) {}
  virtual ~Dialect() = default;

  const Vocabulary& words;
  const BackendTraits& traits;
  const DeviceInfo::Features features;
  const bool may_be_pocl;

  [[nodiscard]] std::string type(Type type) const { return std::string(words.types[int(type)]); }
  [[nodiscard]] virtual std::string vector_type(Type element, int width) const = 0;
  [[nodiscard]] virtual std::string make_vector(Type element, int width,
                                                std::string_view lanes) const = 0;
  /// All of a kernel's declaration before its name.
  [[nodiscard]] virtual std::string kernel_head(const std::array<int, 3>& block,
                                                int min_blocks) const = 0;
  [[nodiscard]] virtual std::string extensions(bool f64, bool long_atomics) const = 0;
  /// Shared memory up to this size is declared as arrays; more is asked for at the launch.
  [[nodiscard]] virtual std::int64_t static_shared_limit() const = 0;

  [[nodiscard]] virtual std::string position(Op op, int dimension) const = 0;
  /// The function for an operation that C has no operator for.
  [[nodiscard]] virtual std::string function(Op op, Type type) const = 0;
  [[nodiscard]] virtual std::string bit_cast(Type from, Type to) const = 0;
  /// The function that converts a half to a float, or back.
  virtual std::string half_conversion(bool to_float) = 0;
  virtual std::string atomic(Atomic kind, Type type, Storage storage, const std::string& address,
                             const std::vector<std::string>& operands) = 0;
  virtual std::string shuffle(Shuffle kind, Type type, const std::string& value,
                              const std::string& lane, int lanes) = 0;
  virtual std::string fence() = 0;
  /// The function that reads an element of a buffer beside other blocks' atomics on it. Empty if a
  /// load with Cache::l2 does that.
  virtual std::string atomic_load(Type) { return ""; }
  /// The user's options for the compiler, with any that the source needs.
  [[nodiscard]] virtual std::vector<std::string> options(std::vector<std::string> given) const {
    return given;
  }

  /// Defines a helper function ahead of the kernel, once, and returns its name.
  std::string helper(std::string_view result, const std::string& name, std::string_view parameters,
                     std::string_view body);
  [[nodiscard]] const std::string& helpers() const { return helpers_; }

 private:
  std::vector<std::string> helper_names_;
  std::string helpers_;
};

std::unique_ptr<Dialect> dialect_for(const DeviceInfo& device, const Usage& usage);
std::unique_ptr<Dialect> cuda_dialect(const DeviceInfo& device);
std::unique_ptr<Dialect> opencl_dialect(const DeviceInfo& device, const Usage& usage);

// Helpers in inline PTX. Each defines a function and returns its name.

/// Empty where the device has no instruction for the hint.
std::string ptx_load(Dialect& dialect, Cache cache, Type type, int width, bool read_only);
std::string ptx_store(Dialect& dialect, Cache cache, Type type, int width);
std::string ptx_count(Dialect& dialect);
std::string ptx_fence(Dialect& dialect);
std::string ptx_ballot(Dialect& dialect);
std::string ptx_shuffle(Dialect& dialect, Shuffle kind, Type type);

// The same in OpenCL C 2.0 and 3.0, for global memory and with the scope of the device.

std::string scoped_fence(Dialect& dialect);
/// If `ordered`, it orders the thread's other accesses as a fence does.
std::string scoped_atomic(Dialect& dialect, Atomic kind, Type type, bool ordered);
std::string scoped_load(Dialect& dialect, Type type);

/// In any OpenCL C, what an atomic on reals makes of `old` and its parameter `value`.
std::string real_update(Atomic kind, std::string_view old);

}  // namespace hone::detail
