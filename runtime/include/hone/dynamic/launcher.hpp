#pragma once

#include <variant>

#include "hone/detail/binder.hpp"
#include "hone/tiles/tensor.hpp"

namespace hone::dynamic {

/// Elements in the host's memory or in a device's. It owns nothing.
struct Array {
  Type type = Type::f32;
  /// The first element. On OpenCL, the cl_mem that starts with it.
  void* data = nullptr;
  /// The strides count elements. Without them the array is dense, and its last axis has the
  /// neighbours.
  tiles::Shape shape, strides;
  /// Empty for the host.
  std::optional<Device> device;
  bool read_only = false;

  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool is_dense() const;
};

/// The host's elements, along one axis.
template <class T>
Array array(std::span<T> host) {
  using Element = std::remove_const_t<T>;
  return {type_of<Element>,  const_cast<Element*>(host.data()), {host.size()}, {}, {},
          std::is_const_v<T>};
}

/// A buffer's elements, along one axis.
template <class T>
Array array(Device device, Buffer<T>& buffer) {
  return {type_of<T>, buffer.native(), {buffer.size()}, {}, device};
}

template <class T>
Array array(Device device, const Buffer<T>& buffer) {
  return {type_of<T>, buffer.native(), {buffer.size()}, {}, device, true};
}

/// An argument. The empty one stands for an array that is only written, and has not been made yet.
using Value = std::variant<std::monostate, std::int64_t, std::uint64_t, double, Array>;
using Values = std::span<const Value>;

/// Launches any workload with its tuned configs. Copies are handles that share one cache, and may
/// be used from many threads.
///
/// A tile kernel's problem follows from its arrays, which may have any strides from 0 up. Another
/// workload is given the fields of its problem, and takes dense arrays of just the sizes that those
/// ask for. Its first size follows from the arrays if all others are given. A wrong type, shape,
/// stride or device throws UsageError with the argument's name.
class Launcher {
 public:
  struct Parameter {
    Type type = Type::f32;
    bool is_array = true;
    /// What a launch may do with it.
    bool is_read = true, is_written = false;
    /// As `is_written`, except for an array that a hand-written kernel is not known to write.
    bool is_output = false;
  };
  struct State;

  explicit Launcher(const Workload& workload, LaunchOptions options = {});

  [[nodiscard]] const std::string& name() const;
  /// What tells the workload from others of its name, such as its type.
  [[nodiscard]] const Settings& tags() const;
  [[nodiscard]] const std::vector<Parameter>& parameters() const;

  /// Queues it. The arrays are all on the stream's device, or all on the host. Those on the host
  /// are copied there and back, and the call then waits.
  void operator()(const Stream& stream, Values arguments, const Settings& fields = {}) const;
  void operator()(const Stream& stream, std::initializer_list<Value> arguments,
                  const Settings& fields = {}) const {
    (*this)(stream, Values(arguments), fields);
  }

  /// The whole problem of such a launch.
  [[nodiscard]] Settings problem(Device device, Values arguments,
                                 const Settings& fields = {}) const;
  /// The shape that goes with the other arguments, for the array at that position.
  [[nodiscard]] std::vector<std::int64_t> shape(std::size_t position, Device device,
                                                Values arguments,
                                                const Settings& fields = {}) const;
  /// The config that a problem has. It compiles nothing and writes nothing.
  [[nodiscard]] Choice look_up(Device device, const Settings& problem) const;

  [[nodiscard]] LaunchOptions options() const;
  /// Takes new options, and reads the tuned configs again.
  void configure(LaunchOptions options) const;

  [[nodiscard]] State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

}  // namespace hone::dynamic
