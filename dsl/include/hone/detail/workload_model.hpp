#pragma once

// The bridge from a user's workload struct to the type-erased rest of hone.

#include <boost/hana/tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>
#include <optional>

#include "hone/detail/sizes.hpp"
#include "hone/dsl/space.hpp"

namespace hone {

/// The name of one of a workload's arguments, and for a buffer its number of elements.
struct Argument {
  std::string name;
  std::int64_t count = 1;
};
using Arguments = std::vector<Argument>;

/// What one run must move and compute. Rates are reported against it.
struct Work {
  double bytes = 0;
  double operations = 0;
};

/// A real output is right if |actual - expected| <= absolute + relative * |expected|. Integers,
/// NaNs and infinities must match exactly.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// A command-line option.
struct Option {
  /// Without dashes.
  std::string name;
  /// What the help calls its value. Empty for a flag.
  std::string value;
  std::string help;
};

class Run;

namespace detail {

/// An argument's elements in host memory.
struct HostView {
  void* data = nullptr;
  std::size_t count = 0;
};

template <class Parameter>
struct ParameterTraits {
  static_assert(never<Parameter>, "hone: after the config, plan() takes In, Out, InOut or Scalar");
};

template <class T, Role argument_role>
struct BufferTraits {
  using Element = T;
  static constexpr Role role = argument_role;
  static std::span<T> writable(HostView view) { return {static_cast<T*>(view.data), view.count}; }
  static auto for_reference(HostView view) {
    return std::span<std::conditional_t<role == Role::input, const T, T>>(writable(view));
  }
};
template <class T>
struct ParameterTraits<In<T>> : BufferTraits<T, Role::input> {};
template <class T>
struct ParameterTraits<Out<T>> : BufferTraits<T, Role::output> {};
template <class T>
struct ParameterTraits<InOut<T>> : BufferTraits<T, Role::in_out> {};
template <class T>
struct ParameterTraits<Scalar<T>> {
  using Element = T;
  static constexpr Role role = Role::scalar;
  static T& writable(HostView view) { return *static_cast<T*>(view.data); }
  static T for_reference(HostView view) { return writable(view); }
};

/// The types after (Plan&, Problem, Config), as a Hana tuple of types.
template <class Problem, class Config, class... Parameters>
constexpr auto parameters_of(void (*)(Plan&, Problem, Config, Parameters...)) {
  return boost::hana::tuple_t<std::remove_cvref_t<Parameters>...>;
}
template <class W, class Problem, class Config, class... Parameters>
constexpr auto parameters_of(void (W::*)(Plan&, Problem, Config, Parameters...) const) {
  return boost::hana::tuple_t<std::remove_cvref_t<Parameters>...>;
}

template <class Problem, class... Rest>
std::remove_cvref_t<Problem> problem_parameter(void (*)(Plan&, Problem, Rest...));
template <class W, class Problem, class... Rest>
std::remove_cvref_t<Problem> problem_parameter(void (W::*)(Plan&, Problem, Rest...) const);

template <class W>
concept TakesSymbols =
    std::same_as<decltype(problem_parameter(&W::plan)), Symbolic<typename W::Problem>>;

/// A released workload keeps its `plan`, and names it in `Twin` if `plan_with_symbols` does the
/// same. A user's struct that derives from it and has its own `plan` then has no twin.
template <auto plan, class Problem>
struct TwinOf {};
template <class W>
concept HasTwin = std::same_as<typename W::Twin, TwinOf<&W::plan, typename W::Problem>>;

/// `Target<W, parameters of W::plan...>`.
template <template <class...> class Target, class W>
struct WithSignature {
  static constexpr auto apply = []<class... Types>(Types...) {
    return boost::hana::type_c<Target<W, typename Types::type...>>;
  };
  using type = typename decltype(boost::hana::unpack(parameters_of(&W::plan), apply))::type;
};

/// A field of a problem: a value of its kind, and for an enum the valid names.
struct ProblemField {
  std::string name;
  Setting like;
  std::vector<std::string> choices;
  /// Whether it is among the workload's `stride_fields`.
  bool is_stride = false;

  [[nodiscard]] bool is_size() const { return like.index() == 1 && !is_stride; }
};

/// The configs that are installed with hone serve its own workloads alone. One that came after the
/// first release gives way to a user's of the same name, which may be older.
enum class Origin : std::uint8_t { user, first_release, later_release };

/// A problem as a launcher has it, and the way back to its Settings.
struct TypedProblem {
  std::shared_ptr<const void> object;
  Settings (*settings)(const void* object) = nullptr;
};

/// What a workload's host code says of one config's outputs.
struct Judgement {
  /// Empty if they are right.
  std::string fault;
  /// What it has measured of them, such as their error.
  Settings metrics;
};

/// The problems that its functions take are complete: they hold the tags and every field.
class WorkloadModel {
 public:
  WorkloadModel();
  virtual ~WorkloadModel();

  std::string name, summary, all_by_default;
  Settings tags;
  std::vector<ProblemField> fields;
  /// Types and roles only.
  std::vector<Slot> signature;
  std::vector<Option> options;
  bool has_inputs = false, has_reference = false, has_reference_plan = false;
  /// Whether the host reference gives the same outputs whatever the inputs are, as a file does.
  bool has_fixed_reference = false;
  Origin origin = Origin::user;
  /// Whether its plans are traced with their sizes as symbols.
  bool has_symbols = false;
  /// The positions of the arguments that `judge` looks at.
  std::vector<int> judged;

  [[nodiscard]] virtual Arguments arguments(const Settings& problem) const = 0;
  virtual void space(DynamicSpace&, const Settings& problem, const DeviceInfo&) const = 0;
  virtual void plan(Plan&, const Settings& problem, const Settings& config) const = 0;

  // The rest are optional. By default they do nothing, or give nothing.
  [[nodiscard]] virtual std::optional<Settings> default_problem(const DeviceInfo&) const;
  [[nodiscard]] virtual Settings normalize(const Settings& problem) const;
  [[nodiscard]] virtual std::optional<Work> work(const Settings& problem) const;
  [[nodiscard]] virtual std::optional<std::vector<double>> shape(const Settings& problem) const;
  virtual void inputs(const Settings& problem, std::span<const HostView>) const;
  /// Fills the outputs if it `has_reference`. Returns the tolerance that the workload asks for.
  virtual std::optional<Tolerance> reference(const Settings& problem,
                                             std::span<const HostView>) const;
  virtual void reference_plan(Plan&, const Settings& problem) const;
  /// One output's own tolerance. An infinite one means that it is not compared.
  [[nodiscard]] virtual std::optional<Tolerance> tolerance_of(std::size_t slot) const;
  /// A new model that holds what the options name, or null if this one will do.
  [[nodiscard]] virtual const WorkloadModel* open(const Settings& given, Settings& problem) const;
  /// False if the workload leaves `hone run` to hone.
  virtual bool run(const Settings& problem, Run& run) const;
  /// It changes with the host reference, as far as that is known without running it.
  [[nodiscard]] virtual std::string reference_version() const;
  [[nodiscard]] virtual std::vector<SizeRange> ranges(const DeviceInfo&) const;
  /// Throws UsageError for a problem of more than `most_range_fields`.
  [[nodiscard]] virtual Coordinates coordinates(const Settings& problem) const;
  /// It gets each argument's bytes after a run: none unless it is judged, and the plan uses it.
  [[nodiscard]] virtual Judgement judge(const Settings& config,
                                        std::span<const std::string> outputs) const;
  /// JSON from which a program that lacks the workload can launch this config, or "".
  [[nodiscard]] virtual std::string portable_launch(const Settings& config,
                                                    const DeviceInfo&) const;
  [[nodiscard]] virtual TypedProblem typed_problem(const Settings& problem) const;

  // For the launches of a workload that `has_symbols`. They take the problem as its launcher has
  // it.
  virtual void locate(const void* problem, Coordinates&) const;
  /// The config in the form that `admits` takes.
  [[nodiscard]] virtual std::shared_ptr<const void> typed_config(const Settings& config) const;
  /// False if the config is not in the problem's space, or breaks a `require` that its plan may not
  /// have as a condition.
  [[nodiscard]] virtual bool admits(const void* problem, const void* config,
                                    const DeviceInfo&) const;
  /// A digest of what the user's functions in a pattern do just now, and "" for other workloads.
  /// Nothing if they cannot be traced by themselves.
  [[nodiscard]] virtual std::optional<std::string> functions_digest(const DeviceInfo&) const;

 protected:
  /// `kernel` gets the owner of the arguments' handles.
  [[nodiscard]] std::optional<std::string> digest_of_trace(
      const DeviceInfo&, const std::function<void(std::uint32_t)>& kernel) const;
  void mark_stride(std::string_view field);
  /// Turns the word of a stride field into its class.
  void classify(std::size_t field, std::int64_t dense, Coordinates&) const;
  /// The symbols are the fields, and then the count of each argument.
  void add_counts(const Arguments& arguments, Coordinates&) const;
  /// Makes those counts the plan's, and conditions of the fields that are no integers.
  void bind_symbols(Plan&, const Settings& problem) const;

  void add_field(const char* field, const Setting& like, const std::vector<std::string>* choices);
  void add_parameter(Type type, Role role);
};

// Optional members are detected by name alone, so that a wrong signature fails to compile and is
// not silently ignored.
template <class W, class... Parameters>
class Model final : public WorkloadModel {
  using Problem = typename W::Problem;
  using Config = typename W::Config;

 public:
  explicit Model(W workload) : w_(std::move(workload)) {
    name = w_.name;
    if constexpr (requires { &W::summary; }) summary = w_.summary;
    if constexpr (requires { &W::all_by_default; }) all_by_default = w_.all_by_default;

    if constexpr (requires { &W::tags; }) tags = w_.tags();
    if constexpr (requires { &W::options; }) options = w_.options();
    const Problem blank{};
    for_each_field(blank, [&]<class Field>(const char* field, const Field& value) {
      if constexpr (std::is_enum_v<Field>) {
        add_field(field, std::string(), &enumerator_names<Field>());
      } else {
        add_field(field, to_setting(value), nullptr);
      }
    });
    (add_parameter(type_of<typename ParameterTraits<Parameters>::Element>,
                   ParameterTraits<Parameters>::role),
     ...);
    if constexpr (requires { W::origin_in_hone; }) origin = W::origin_in_hone;
    has_inputs = requires { &W::inputs; };
    has_reference = requires { &W::reference; };
    has_reference_plan = requires { &W::reference_plan; };
    if constexpr (requires { std::string_view(*std::begin(W::stride_fields)); }) {
      for (const std::string_view field : W::stride_fields) mark_stride(field);
    }
    has_symbols = may_have_symbols;
    if constexpr (is_pattern) has_symbols = w_.traced_once();
  }

  std::optional<Settings> default_problem(
      [[maybe_unused]] const DeviceInfo& device) const override {
    if constexpr (requires { &W::default_problem; }) return to_settings(w_.default_problem(device));
    return std::nullopt;
  }

  Settings normalize(const Settings& problem) const override {
    return to_settings(normal(typed(problem)));
  }

  Arguments arguments(const Settings& problem) const override {
    return w_.arguments(typed(problem));
  }

  void space(DynamicSpace& result, const Settings& problem,
             const DeviceInfo& device) const override {
    Space<Config> space(result);
    w_.space(space, typed(problem), device);
    Settings names;
    const Config blank{};
    for_each_field(blank, [&](const char* field, const auto&) { names.set(field, true); });
    check_space(result, names);
  }

  void plan(Plan& plan, const Settings& problem, const Settings& config) const override {
    if (has_symbols) bind_symbols(plan, problem);
    with_positions([&](auto... i) {
      if constexpr (TakesSymbols<W>) {
        w_.plan(plan, Symbolic(typed(problem), &plan), from_settings<Config>(config),
                Parameters(plan.handle(i))...);
      } else if constexpr (HasTwin<W>) {
        w_.plan_with_symbols(plan, Symbolic(typed(problem), has_symbols ? &plan : nullptr),
                             from_settings<Config>(config), Parameters(plan.handle(i))...);
      } else {
        w_.plan(plan, typed(problem), from_settings<Config>(config), Parameters(plan.handle(i))...);
      }
    });
  }

  std::optional<Work> work([[maybe_unused]] const Settings& problem) const override {
    if constexpr (requires { &W::work; }) return w_.work(typed(problem));
    return std::nullopt;
  }

  std::optional<std::vector<double>> shape(
      [[maybe_unused]] const Settings& problem) const override {
    if constexpr (requires { &W::shape; }) return w_.shape(typed(problem));
    return std::nullopt;
  }

  void inputs([[maybe_unused]] const Settings& problem,
              [[maybe_unused]] std::span<const HostView> views) const override {
    if constexpr (requires { &W::inputs; }) {
      with_positions([&](auto... i) {
        w_.inputs(typed(problem), ParameterTraits<Parameters>::writable(views[i])...);
      });
    }
  }

  std::optional<Tolerance> reference(
      [[maybe_unused]] const Settings& problem,
      [[maybe_unused]] std::span<const HostView> views) const override {
    if constexpr (requires { &W::reference; }) {
      const auto call = [&](auto... i) {
        return w_.reference(typed(problem),
                            ParameterTraits<Parameters>::for_reference(views[i])...);
      };
      if constexpr (std::is_void_v<decltype(with_positions(call))>) {
        with_positions(call);
      } else {
        return with_positions(call);
      }
    }
    if constexpr (requires { &W::tolerance; }) return w_.tolerance(typed(problem));
    return std::nullopt;
  }

  void reference_plan([[maybe_unused]] Plan& plan,
                      [[maybe_unused]] const Settings& problem) const override {
    if constexpr (requires { &W::reference_plan; }) {
      with_positions([&](auto... i) {
        w_.reference_plan(plan, typed(problem), Parameters(plan.handle(i))...);
      });
    }
  }

  const WorkloadModel* open([[maybe_unused]] const Settings& given,
                            [[maybe_unused]] Settings& problem) const override {
    if constexpr (requires { &W::open; }) return new Model(w_.open(given, problem));
    return nullptr;
  }

  bool run([[maybe_unused]] const Settings& problem, [[maybe_unused]] Run& run) const override {
    if constexpr (requires { &W::run; }) w_.run(typed(problem), run);
    return requires { &W::run; };
  }

  std::string reference_version() const override {
    // A released workload may have a member of that name for its own ends.
    if constexpr (requires { requires std::integral<decltype(W::reference_version)>; })
      return std::to_string(w_.reference_version);
    return "";
  }

  std::vector<SizeRange> ranges([[maybe_unused]] const DeviceInfo& device) const override {
    // A released workload may have a member of that name too.
    if constexpr (requires {
                    { w_.ranges(device) } -> std::same_as<std::vector<SizeRange>>;
                  })
      return w_.ranges(device);
    return {};
  }

  TypedProblem typed_problem(const Settings& problem) const override {
    return {std::shared_ptr<const void>(new Problem(typed(problem))),
            [](const void* object) { return to_settings(*static_cast<const Problem*>(object)); }};
  }

  void locate([[maybe_unused]] const void* problem,
              [[maybe_unused]] Coordinates& place) const override {
    if constexpr (may_have_symbols) {
      const Problem whole = normal(*static_cast<const Problem*>(problem));
      for_each_field(whole, [&](const char*, const auto& field) {
        place.fields[place.symbol_count] = place.symbols[place.symbol_count] = word_of(field);
        ++place.symbol_count;
      });
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].is_stride) classify(i, dense_stride(whole, i), place);
      }
      add_counts(w_.arguments(whole), place);
    }
  }

  std::shared_ptr<const void> typed_config([[maybe_unused]] const Settings& config) const override {
    if constexpr (may_have_symbols) return std::make_shared<Config>(from_settings<Config>(config));
    return nullptr;
  }

  bool admits([[maybe_unused]] const void* problem, [[maybe_unused]] const void* config,
              [[maybe_unused]] const DeviceInfo& device) const override {
    bool result = true;
    if constexpr (may_have_symbols) {
      Space<Config> space(*static_cast<const Config*>(config), result);
      w_.space(space, normal(*static_cast<const Problem*>(problem)), device);
    }
    return result;
  }

  std::optional<std::string> functions_digest(
      [[maybe_unused]] const DeviceInfo& device) const override {
    if constexpr (is_pattern) {
      const auto kernel = [&](std::uint32_t owner) {
        with_positions(
            [&](auto... i) { w_.trace_functions(Parameters(MemoryHandle{owner, i})...); });
      };
      if (origin == Origin::user) return digest_of_trace(device, kernel);
    }
    return "";
  }

 private:
  static constexpr bool may_have_symbols = TakesSymbols<W> || HasTwin<W>;
  static constexpr bool is_pattern = HasTwin<W> && requires { &W::trace_functions; };

  static Problem typed(const Settings& problem) { return from_settings<Problem>(problem); }

  Problem normal(const Problem& problem) const {
    if constexpr (requires { &W::normalize; }) return w_.normalize(Problem(problem));
    return problem;
  }

  std::int64_t dense_stride(Problem problem, std::size_t position) const {
    std::int64_t found = 0;
    const auto at_position = [&](const auto& visit) {
      std::size_t next = 0;
      for_each_field(problem, [&](const char*, auto& field) {
        if (next++ == position) visit(field);
      });
    };
    at_position([](auto& field) { field = {}; });
    problem = normal(problem);
    at_position([&](const auto& field) { found = word_of(field); });
    return found;
  }

  template <class Call>
  static auto with_positions(const Call& call) {
    return [&]<int... i>(std::integer_sequence<int, i...>) {
      return call(i...);
    }(std::make_integer_sequence<int, sizeof...(Parameters)>{});
  }

  W w_;
};

}  // namespace detail
}  // namespace hone
