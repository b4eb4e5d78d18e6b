#include "runtime/dynamic/source_model.hpp"

#include <fmt/format.h>

#include <cstring>
#include <mutex>
#include <utility>

#include "dsl/describe/elements.hpp"
#include "dsl/describe/wire.hpp"
#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/verify/verification.hpp"
#include "support/hash.hpp"

namespace hone::detail {
namespace {

using dynamic::SourceArgument;
using dynamic::SourceCall;

/// What a kernel that is being tuned and one that has been saved have in common.
class CallModel : public WorkloadModel {
 public:
  CallModel(std::string kernel_name, Settings problem, DynamicSpace space,
            std::vector<PortableLaunch::Argument> slots,
            std::function<SourceCall(const Settings&)> call)
      : slots_(std::move(slots)), call_(std::move(call)), space_(std::move(space)) {
    name = std::move(kernel_name);
    tags = std::move(problem);
    for (const auto& argument : slots_) add_parameter(argument.slot.type, argument.slot.role);
  }

  [[nodiscard]] Arguments arguments(const Settings&) const override {
    Arguments all;
    for (const auto& argument : slots_) all.push_back({argument.slot.name, argument.slot.count});
    return all;
  }
  void space(DynamicSpace& result, const Settings&, const DeviceInfo&) const override {
    result = space_;
  }
  [[nodiscard]] std::span<const PortableLaunch::Argument> slots() const { return slots_; }

  void plan(Plan& plan, const Settings&, const Settings& config) const override {
    SourceCall call = call_(config);
    if (!call.launch.arguments.empty() || !call.launch.symbols.empty())
      throw UsageError("a SourceCall's launch has no arguments or symbols of its own");
    // The plan knows each argument's type, so any will do for its handle.
    const auto handle = [&](std::size_t i) {
      if (i >= slots_.size()) throw UsageError(fmt::format("there is no argument {}", i));
      const MemoryHandle own = plan.handle(static_cast<int>(i));
      return slots_[i].slot.role == Role::scalar ? KernelArgument(Scalar<std::uint8_t>(own))
                                                 : KernelArgument(In<std::uint8_t>(own));
    };
    for (const SourceCall::Passed& passed : call.passed) {
      const auto* bytes = std::get_if<std::vector<std::byte>>(&passed);
      const auto* local = std::get_if<SourceCall::LocalMemory>(&passed);
      call.launch.arguments.push_back(
          bytes != nullptr   ? KernelArgument(Type::u8, *bytes)
          : local != nullptr ? KernelArgument::local_memory(local->bytes)
                             : handle(std::get<SourceCall::Argument>(passed).position));
    }
    for (const auto& [symbol, i] : call.symbols) call.launch.symbols.push_back({symbol, handle(i)});
    allow_twins(plan);
    code_of(call).launch(plan, call.launch);
  }

 protected:
  std::vector<PortableLaunch::Argument> slots_;
  std::function<SourceCall(const Settings&)> call_;

 private:
  /// Every array counts as written, but one that is only read may well be passed twice.
  void allow_twins(Plan& plan) const {
    const auto may_be_input = [&](int i) {
      return slots_[i].slot.role != Role::scalar && !slots_[i].is_output;
    };
    for (int i = 0; i < std::ssize(slots_); ++i) {
      for (int j = 0; j < i; ++j) {
        if (may_be_input(i) && may_be_input(j))
          plan.allow_in_place(InOut<std::uint8_t>(plan.handle(i)),
                              In<std::uint8_t>(plan.handle(j)));
      }
    }
  }

  /// Its includes are found once, unless each config has a source of its own.
  SourceCode code_of(const SourceCall& call) const {
    Hasher hasher;
    hasher << to_string(call.language) << call.text << call.file_name
           << to_bytes(call.include_paths);
    const std::scoped_lock lock(mutex_);
    if (std::string key = hasher.digest(); !code_ || key != code_key_) {
      code_ = SourceCode::from_text(call.language, call.text, call.include_paths, call.file_name);
      code_key_ = std::move(key);
    }
    return *code_;
  }

  DynamicSpace space_;
  mutable std::mutex mutex_;
  mutable std::optional<SourceCode> code_;
  mutable std::string code_key_;
};

bool is_checked(const SourceArgument& argument) {
  return !argument.expected.empty() || argument.is_judged;
}

/// Nothing for any but an integer that int64 can hold.
std::optional<std::int64_t> integer_in(const SourceArgument& argument) {
  return with_element_type(argument.type, [&]<class T>(T value) -> std::optional<std::int64_t> {
    if constexpr (std::is_integral_v<T>) {
      if (argument.is_array) return std::nullopt;
      std::memcpy(&value, argument.contents.data(), sizeof value);
      if (std::in_range<std::int64_t>(value)) return value;
    }
    return std::nullopt;
  });
}

std::vector<PortableLaunch::Argument> slots_of(const dynamic::SourceKernel& kernel) {
  if (bool(kernel.judge) != std::ranges::any_of(kernel.arguments, &SourceArgument::is_judged))
    throw UsageError(kernel.name + ": a judge and a judged argument need each other");
  const bool checks_any = std::ranges::any_of(kernel.arguments, is_checked);
  std::vector<PortableLaunch::Argument> slots;
  for (const SourceArgument& argument : kernel.arguments) {
    const auto refuse = [&](std::string_view fault) {
      return UsageError(fmt::format("{}: '{}' {}", kernel.name, argument.name, fault));
    };
    const std::int64_t count = std::ssize(argument.contents) / size_of(argument.type);
    if (argument.type == Type::boolean || argument.type == Type::index)
      throw refuse("needs a type of a fixed size");
    if (count * size_of(argument.type) != std::ssize(argument.contents) ||
        (!argument.is_array && count != 1))
      throw refuse(fmt::format("cannot have {} bytes", argument.contents.size()));
    if (!argument.expected.empty() && argument.expected.size() != argument.contents.size())
      throw refuse("has another size than what is expected of it");
    if (is_checked(argument) && !argument.is_array) throw refuse("is a number, and so no output");
    slots.push_back(
        {{argument.name, argument.type, argument.is_array ? Role::in_out : Role::scalar, count},
         argument.is_array && (is_checked(argument) || !checks_any),
         argument.shape,
         argument.is_column_major,
         integer_in(argument)});
  }
  return slots;
}

class SourceModel final : public CallModel {
 public:
  explicit SourceModel(dynamic::SourceKernel kernel)
      : CallModel(kernel.name, kernel.problem, kernel.space, slots_of(kernel), kernel.call),
        kernel_(std::move(kernel)) {
    has_inputs = true;
    has_reference = has_fixed_reference = std::ranges::any_of(kernel_.arguments, is_checked);
    for (int i = 0; i < std::ssize(slots_); ++i) {
      if (kernel_.arguments[i].is_judged) judged.push_back(i);
    }
  }

  void inputs(const Settings&, std::span<const HostView> views) const override {
    fill(views, &SourceArgument::contents);
  }
  std::optional<Tolerance> reference(const Settings&,
                                     std::span<const HostView> views) const override {
    fill(views, &SourceArgument::expected);
    return std::nullopt;
  }
  [[nodiscard]] std::optional<Tolerance> tolerance_of(std::size_t slot) const override {
    if (has_reference && kernel_.arguments[slot].expected.empty()) return not_compared;
    return kernel_.tolerance;
  }
  [[nodiscard]] std::string reference_version() const override { return kernel_.judge_version; }

  [[nodiscard]] Judgement judge(const Settings& config,
                                std::span<const std::string> outputs) const override {
    std::vector<dynamic::Bytes> all;
    for (const std::string& bytes : outputs) all.push_back(std::as_bytes(std::span(bytes)));
    auto [fault, metrics] = kernel_.judge(config, all);
    return {std::move(fault), std::move(metrics)};
  }

  [[nodiscard]] std::string portable_launch(const Settings& config,
                                            const DeviceInfo& device) const override {
    PortableLaunch launch{call_(config)};
    std::vector<std::size_t> used;
    const auto renumber = [&](std::size_t& position) {
      if (std::ranges::count(used, position) == 0) used.push_back(position);
      position = std::ranges::find(used, position) - used.begin();
    };
    for (SourceCall::Passed& passed : launch.call.passed) {
      if (auto* argument = std::get_if<SourceCall::Argument>(&passed)) renumber(argument->position);
    }
    for (SourceCall::Symbol& symbol : launch.call.symbols) renumber(symbol.argument);
    for (const std::size_t i : used) launch.arguments.push_back(slots_.at(i));
    launch.fingerprint =
        make_plan(portable_workload(name, tags, config, launch), tags, config, device)
            .fingerprint();
    return to_text(launch);
  }

 private:
  void fill(std::span<const HostView> views, dynamic::Bytes SourceArgument::* which) const {
    for (std::size_t i = 0; i < views.size(); ++i) {
      const dynamic::Bytes bytes = kernel_.arguments[i].*which;
      if (!bytes.empty()) std::memcpy(views[i].data, bytes.data(), bytes.size());
    }
  }

  dynamic::SourceKernel kernel_;
};

}  // namespace

Workload source_workload(dynamic::SourceKernel kernel) {
  if (!kernel.call) throw UsageError(kernel.name + ": it has no function `call`");
  return Workload(new SourceModel(std::move(kernel)));
}

std::span<const PortableLaunch::Argument> portable_arguments(const Workload& workload) {
  const auto* model = dynamic_cast<const CallModel*>(&workload.model());
  return model != nullptr ? model->slots() : std::span<const PortableLaunch::Argument>();
}

Workload portable_workload(const std::string& name, const Settings& problem, const Settings& config,
                           const PortableLaunch& launch) {
  DynamicSpace space;
  for (const auto& [parameter, value] : config) space.parameters.push_back({parameter, {value}});
  return Workload(new CallModel(name, problem, std::move(space), launch.arguments,
                                [call = launch.call](const Settings&) { return call; }));
}

}  // namespace hone::detail
