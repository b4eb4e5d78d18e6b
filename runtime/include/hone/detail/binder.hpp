#pragma once

// The untyped core of Launcher and Bound.

#include "hone/dsl/workload.hpp"
#include "hone/runtime/buffer.hpp"
#include "hone/runtime/options.hpp"

namespace hone::detail {

struct Verification;

using RawArguments = std::span<const RawArgument>;

/// One problem on one device, ready to launch.
class Binding {
 public:
  virtual ~Binding() = default;
  [[nodiscard]] virtual const Choice& choice() const = 0;
  virtual const Choice& choice(RawArguments arguments) = 0;
  /// How `choice()` was verified when it was tuned.
  [[nodiscard]] virtual const Verification& verification() const = 0;
  /// Runs "prepare", "main" and "finish".
  virtual void call(const Stream& stream, RawArguments arguments) = 0;
  virtual void run(const Stream& stream, std::string_view stage, std::int64_t repeats,
                   RawArguments arguments) = 0;
  virtual Timing time(const Stream& stream, const TimingOptions& options,
                      RawArguments arguments) = 0;
};

/// A typed problem as words that are quick to compare, and a way to its Settings if it is new.
struct ProblemKey {
  std::span<const std::uint64_t> words;
  /// As `WorkloadModel::locate` takes it.
  const void* problem;
  /// Null if the words are the symbols of a tile kernel.
  Settings (*settings)(const void* problem) = nullptr;
};

std::uint64_t key_word(const std::string& text);

template <class Field>
std::uint64_t key_word(const Field& field) {
  if constexpr (std::is_enum_v<Field>) {
    return static_cast<std::uint64_t>(field);
  } else {
    return to_bits(field);
  }
}

/// A workload's lookup and its bounded cache of bindings. Safe to use from many threads.
class Binder {
 public:
  Binder(Workload workload, LaunchOptions options);
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;
  ~Binder();

  /// Through a binding, unless the workload has symbols and the problem needs none.
  void launch(const Stream& stream, const ProblemKey& key, RawArguments arguments);
  std::shared_ptr<Binding> bind(Device device, const ProblemKey& key);
  /// Without the cache. The problem is whole.
  std::shared_ptr<Binding> bind(Device device, const Settings& problem);
  /// What `bind` would choose, without compiling.
  Choice look_up(Device device, const Settings& problem);

  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] LaunchOptions options() const;
  void configure(LaunchOptions options);
  void save_record();

 private:
  struct State;
  std::shared_ptr<Binding> cached_binding(Device device, const ProblemKey& key);

  Workload workload_;
  std::unique_ptr<State> state_;
};

template <class Parameter>
struct LaunchParameter {
  using Element = typename Parameter::element_type;
  using type = DevicePointer<
      std::conditional_t<ParameterTraits<Parameter>::role == Role::input, const Element, Element>>;
  static RawArgument raw(const type& pointer) { return pointer.argument(); }
};

template <class T>
struct LaunchParameter<Scalar<T>> {
  using type = T;
  static RawArgument raw(T value) { return {{nullptr, to_bits(value)}}; }
};

/// Tells the library where the hone that this program was built against is installed.
bool set_install_prefix(const char* prefix);

#ifdef HONE_INSTALL_PREFIX
inline const bool install_prefix_is_set = set_install_prefix(HONE_INSTALL_PREFIX);
#endif

}  // namespace hone::detail
