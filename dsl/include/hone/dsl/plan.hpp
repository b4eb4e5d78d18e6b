#pragma once

#include <functional>

#include "hone/detail/plan_data.hpp"
#include "hone/dsl/memory.hpp"

namespace hone {

class SourceCode;

/// The threads of a block, in up to three dimensions.
struct Block {
  int x = 1, y = 1, z = 1;
};

/// The blocks of a launch. If any dimension is 0, the launch does nothing.
struct Grid {
  std::int64_t x = 1, y = 1, z = 1;
};

/// The threads of a launch. Each dimension is rounded up to whole blocks.
struct Threads {
  std::int64_t x = 1, y = 1, z = 1;
};

/// What a kernel asks of the device's compiler. It may depend on the config.
struct KernelOptions {
  /// CUDA: limits registers so that this many blocks fit on a multiprocessor. 0 for no limit.
  int min_blocks = 0;
  std::vector<std::string> compiler_options;
  /// How many neighbouring blocks in dimension 0 make a cluster, up to 8. It divides the grid. More
  /// than one needs `features().clusters`.
  int cluster = 1;
};

/// Whether a size is written into the source. A config that does so serves only its own problem.
struct Bake {
  bool enabled = false;
};

/// `a / b` rounded up, for `a >= 0` and `b > 0`.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

/// Hands a host number to the kernel as an argument, so that one binary serves many values. A
/// signed integer arrives as an Index.
template <detail::Number Host>
auto argument(std::string_view name, Host value, Bake bake = {},
              Location where = Location::current()) {
  using T = std::conditional_t<std::signed_integral<Host>, index_t, Host>;
  const std::uint64_t bits = detail::to_bits(value);
  return Value<T>(bake.enabled ? detail::record_baked(type_of<T>, bits, where)
                               : detail::record_argument(name, type_of<T>, bits, where));
}

/// The same for a Size of <hone/sizes.hpp>.
template <std::same_as<detail::Size> Host>
Index argument(std::string_view name, Host size, Bake bake = {},
               Location where = Location::current()) {
  return Index(bake.enabled
                   ? detail::record_baked(Type::index, detail::to_bits(size.fixed()), where)
                   : detail::record_size(name, size, where));
}

/// Collects the launches and buffers of one problem and config. A workload's `plan` is given one.
class Plan {
 public:
  Plan(DeviceInfo device, std::vector<detail::Slot> arguments, detail::TraceOptions options = {});
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  [[nodiscard]] const DeviceInfo& device() const;

  /// Traces `kernel`, and adds its launch to the current stage.
  void launch(std::string_view name, Grid grid, Block block, const std::function<void()>& kernel,
              const KernelOptions& options = {}, Location where = Location::current());
  void launch(std::string_view name, Threads threads, Block block,
              const std::function<void()>& kernel, const KernelOptions& options = {},
              Location where = Location::current());
  void launch(std::string_view name, detail::SizeThreads threads, Block block,
              const std::function<void()>& kernel, const KernelOptions& options = {},
              Location where = Location::current());
  void launch(std::string_view name, detail::SizeGrid grid, Block block,
              const std::function<void()>& kernel, const KernelOptions& options = {},
              Location where = Location::current());

  /// Puts the launches that `body` makes in a stage. All others are in "main", which is the one
  /// that is timed. A call runs "prepare", "main" and "finish"; further stages are run by name.
  void stage(std::string_view name, const std::function<void()>& body,
             Location where = Location::current());

  /// Adds the launches that another stage has so far to the current one, `times` times over. In a
  /// stage named "audit" this makes a long run, after which a finalist must be right too.
  void include(std::string_view stage, int times = 1, Location where = Location::current());

  /// A buffer that the stages share. It starts undefined. Each stream has its own.
  template <detail::Storable T>
  InOut<T> scratch(std::string_view name, std::int64_t count,
                   Location where = Location::current()) {
    return scratch<T>(name, detail::Size(count), where);
  }
  template <detail::Storable T, std::same_as<detail::Size> Count>
  InOut<T> scratch(std::string_view name, Count count, Location where = Location::current()) {
    return InOut<T>(
        add_buffer({std::string(name), type_of<T>, detail::Role::scratch}, count, where));
  }

  /// Scratch memory that starts at zero, and that each run of the plan must leave at zero.
  template <detail::Storable T = std::uint32_t>
  InOut<T> counters(std::string_view name, std::int64_t count,
                    Location where = Location::current()) {
    return counters<T>(name, detail::Size(count), where);
  }
  template <detail::Storable T = std::uint32_t, std::same_as<detail::Size> Count>
  InOut<T> counters(std::string_view name, Count count, Location where = Location::current()) {
    return InOut<T>(
        add_buffer({std::string(name), type_of<T>, detail::Role::counters}, count, where));
  }

  /// A buffer of constants that the host has computed.
  template <detail::Storable T>
  In<T> table(std::string_view name, const std::vector<T>& values,
              Location where = Location::current()) {
    const auto bytes = std::as_bytes(std::span(values));
    return In<T>(add_buffer({std::string(name), type_of<T>, detail::Role::table, 0, 1,
                             std::vector<std::byte>(bytes.begin(), bytes.end())},
                            static_cast<std::int64_t>(values.size()), where));
  }

  /// Promises that the plan is right when these two are the very same buffer. Otherwise a buffer
  /// that is written may overlap no other. Call it before the first launch.
  template <class T>
  void allow_in_place(const Memory<T>& written, const ConstMemory<T>& read,
                      Location where = Location::current()) {
    allow_in_place(written.handle(), read.handle(), where);
  }

  /// As `allow_in_place`, for a part of a plan that does not know the rest. It holds if both
  /// buffers are the caller's, nothing has been launched yet, and no launch uses `read` after one
  /// has used `written`.
  template <class T>
  void offer_in_place(const Memory<T>& written, const ConstMemory<T>& read) {
    offer_in_place(written.handle(), read.handle());
  }

  /// The handle of the caller's argument at that position.
  [[nodiscard]] detail::MemoryHandle handle(int position) const;
  [[nodiscard]] detail::PlanData data() &&;

  [[nodiscard]] const detail::TraceOptions& trace_options() const;

  // For plans whose sizes are symbols.
  [[nodiscard]] detail::Size symbol(int position, std::int64_t value);
  void set_count(int argument, detail::Size count);
  detail::MemoryHandle scratch(std::string_view name, Type type, detail::Size count);

 private:
  friend class SourceCode;
  /// Returns the position of the kernel, or of its like.
  int add(detail::Kernel kernel);
  /// With no name, to the current stage.
  void add(detail::Launch launch, std::string_view stage = {});
  detail::Slot& slot(detail::MemoryHandle handle, Location where);
  void set_baked();

  detail::MemoryHandle add_buffer(detail::Slot slot, detail::Size count, Location where);
  void allow_in_place(detail::MemoryHandle written, detail::MemoryHandle read, Location where);
  void offer_in_place(detail::MemoryHandle written, detail::MemoryHandle read);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone
