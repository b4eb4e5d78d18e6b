#pragma once

#include "hone/detail/binder.hpp"
#include "hone/tiles/definition.hpp"
#include "hone/tiles/tensor.hpp"

namespace hone::detail {

/// A scalar has no shape.
struct TileArgument {
  RawArgument raw;
  const tiles::Shape *shape = nullptr, *strides = nullptr;
};

template <class Parameter>
struct TileParameter {
  static_assert(std::derived_from<Parameter, TensorHandle>,
                "hone: the body of a kernel takes Input, Output, InputOutput or Scalar");
  using Element = typename Parameter::element_type;
  using type = tiles::Tensor<
      std::conditional_t<ParameterTraits<Parameter>::role == Role::input, const Element, Element>>;
  static TileArgument untyped(const type& tensor) {
    return {tensor.data.argument(), &tensor.shape, &tensor.strides};
  }
};

template <class T>
struct TileParameter<Scalar<T>> {
  using type = T;
  static TileArgument untyped(T value) { return {LaunchParameter<Scalar<T>>::raw(value)}; }
};

}  // namespace hone::detail

namespace hone::tiles {

/// Gives a Kernel. The body is a function of Input, Output, InputOutput and Scalar, with a
/// declaration for each. It runs later, many times and on any thread, so it captures by value.
template <class Body>
auto kernel(std::string_view name, std::vector<Declaration> arguments, Body body,
            Location where = Location::current());

/// A Kernel without the types of its arguments. Copies are handles that share one cache, and may be
/// used from many threads.
class AnyKernel {
 public:
  /// What tunes and checks it. Here and at a launch, misuse in its definition throws TraceError.
  operator Workload() const;

  [[nodiscard]] LaunchOptions options() const;
  /// Takes new options, and reads the tuned configs again.
  void configure(LaunchOptions options) const;
  /// Adds the counts so far to `LaunchOptions::record`. It also happens when the last copy ends.
  void save_record() const;

  [[nodiscard]] const detail::TileDefinition& definition() const;
  [[nodiscard]] detail::Binder& binder() const;

 protected:
  using Untyped = std::span<const detail::TileArgument>;

  explicit AnyKernel(detail::TileDefinition definition);

  void launch_untyped(const Stream& stream, Untyped arguments) const;
  [[nodiscard]] Timing time_untyped(const Stream& stream, const TimingOptions& options,
                                    Untyped arguments) const;
  [[nodiscard]] Choice choice_untyped(Device device, Untyped arguments) const;
  [[nodiscard]] Settings problem_untyped(Device device, Untyped arguments) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A tile kernel, which is both a workload and its launcher. `kernel` makes one.
template <class... Parameters>
class Kernel : public AnyKernel {
  template <class Parameter>
  using Given = const typename detail::TileParameter<Parameter>::type&;

 public:
  explicit Kernel(detail::TileDefinition definition) : AnyKernel(std::move(definition)) {}

  /// Queues it with the best config that is known. It takes a Tensor or a number for each argument.
  /// Throws UsageError if two tensors disagree on an axis, or if one that is written overlaps any.
  void operator()(const Stream& stream, Given<Parameters>... arguments) const {
    launch_untyped(stream, untyped(arguments...));
  }

  /// Times it as the tuner does, after the stream's earlier work.
  Timing time(const Stream& stream, const TimingOptions& options,
              Given<Parameters>... arguments) const {
    return time_untyped(stream, options, untyped(arguments...));
  }

  /// The config that a launch with these arguments has. It is compiled if need be.
  [[nodiscard]] Choice choice(Device device, Given<Parameters>... arguments) const {
    return choice_untyped(device, untyped(arguments...));
  }

  // Each of the rest gives a new kernel that has one more thing said of it.

  /// A line for `hone list`.
  [[nodiscard]] Kernel summary(std::string_view text) const {
    return with([&](auto& own) { own.summary = text; });
  }
  /// What tells it from other kernels of its name, such as its type. It is part of the problem.
  [[nodiscard]] Kernel tag(std::string_view name, const Setting& value) const {
    return with([&](auto& own) { own.tags.set(name, value); });
  }
  /// The sizes that a command need not be given. One that is the name of another axis has that
  /// one's size.
  [[nodiscard]] Kernel default_problem(const Settings& sizes) const {
    return with([&](auto& own) { own.default_problem = sizes; });
  }
  /// Declares a SizeRange of <hone/sizes.hpp>, for `tune --all`.
  [[nodiscard]] Kernel tune_over(const detail::SizeRange& range) const {
    return with([&](auto& own) { own.ranges.push_back(range); });
  }
  /// Gives the problem a flag `transpose_<tensor>`, so that the tensor with its last two axes
  /// swapped in memory is tuned apart. A launch takes any strides without it.
  [[nodiscard]] Kernel transposable(std::string_view tensor) const {
    return with([&](auto& own) { own.transposable.emplace_back(tensor); });
  }
  /// Lets a launch give the very same tensor for both.
  [[nodiscard]] Kernel allow_in_place(std::string_view written, std::string_view read) const {
    return with(
        [&](auto& own) { own.in_place.push_back({std::string(written), std::string(read)}); });
  }
  /// A condition on the sizes. Others are refused, with its name.
  [[nodiscard]] Kernel require(std::string_view name,
                               const std::function<bool(const Sizes&)>& holds) const {
    return with([&](auto& own) { own.requirements.push_back({std::string(name), holds}); });
  }
  [[nodiscard]] Kernel tolerance(Tolerance allowed) const {
    return with([&](auto& own) { own.tolerance = allowed; });
  }
  /// By default it is one pass over each tensor, and two operations for each term of a product.
  [[nodiscard]] Kernel work(const std::function<Work(const Sizes&)>& count) const {
    return with([&](auto& own) { own.work = count; });
  }

  /// Changes the data that it is tuned on, which integer tensors need. The function takes the
  /// Sizes, and then a std::span for each tensor and a reference to each scalar.
  template <class Fill>
  [[nodiscard]] Kernel inputs(Fill fill) const {
    return with([&](auto& own) {
      own.inputs = [fill](const Sizes& sizes, detail::TileDefinition::HostViews views) {
        with_positions([&](auto... i) {
          fill(sizes, detail::ParameterTraits<Parameters>::writable(views[i])...);
        });
      };
    });
  }

  /// Computes the outputs on the host, in place of the plainest lowering on the device. The
  /// function takes the Sizes, a std::span for each tensor and each scalar's value. It may return a
  /// Tolerance.
  template <class Compute>
  [[nodiscard]] Kernel reference(Compute compute) const {
    return with([&](auto& own) {
      own.reference = [compute](const Sizes& sizes, detail::TileDefinition::HostViews views) {
        return compute_on_host(compute, sizes, views, std::index_sequence_for<Parameters...>{});
      };
    });
  }

 private:
  template <class Body>
  friend auto kernel(std::string_view, std::vector<Declaration>, Body, Location);

  template <class Call>
  static auto with_positions(const Call& call) {
    return [&]<int... i>(std::integer_sequence<int, i...>) {
      return call(i...);
    }(std::make_integer_sequence<int, sizeof...(Parameters)>{});
  }

  template <class Compute, std::size_t... i>
  static std::optional<Tolerance> compute_on_host(const Compute& compute, const Sizes& sizes,
                                                  detail::TileDefinition::HostViews views,
                                                  std::index_sequence<i...> /*positions*/) {
    const auto call = [&] {
      return compute(sizes, detail::ParameterTraits<Parameters>::for_reference(views[i])...);
    };
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      return std::nullopt;
    } else {
      return call();
    }
  }

  template <class Body>
  static Kernel of(detail::TileDefinition definition, Body body) {
    definition.signature = {
        detail::Slot{"", type_of<typename detail::ParameterTraits<Parameters>::Element>,
                     detail::ParameterTraits<Parameters>::role}...};
    definition.body = [body](std::uint32_t owner) {
      with_positions([&](auto... i) { body(Parameters(detail::MemoryHandle{owner, i})...); });
    };
    return Kernel(std::move(definition));
  }

  static std::array<detail::TileArgument, sizeof...(Parameters)> untyped(
      Given<Parameters>... arguments) {
    return {detail::TileParameter<Parameters>::untyped(arguments)...};
  }

  template <class Change>
  [[nodiscard]] Kernel with(const Change& change) const {
    detail::TileDefinition changed = definition();
    change(changed);
    return Kernel(std::move(changed));
  }
};

}  // namespace hone::tiles

namespace hone::detail {

template <class... Parameters>
tiles::Kernel<std::remove_cvref_t<Parameters>...> kernel_like(std::function<void(Parameters...)>);

}  // namespace hone::detail

namespace hone::tiles {

template <class Body>
auto kernel(std::string_view name, std::vector<Declaration> arguments, Body body, Location where) {
  using Result = decltype(detail::kernel_like(std::function(body)));
  return Result::of({.name = std::string(name), .where = where, .arguments = std::move(arguments)},
                    std::move(body));
}

}  // namespace hone::tiles
