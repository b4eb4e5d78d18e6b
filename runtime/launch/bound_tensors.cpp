// A tile kernel on tensors of given sizes, strides and alignments.

#include <fmt/core.h>

#include <numeric>

#include "dsl/describe/workload.hpp"
#include "dsl/tiles/model/model.hpp"
#include "dsl/tiles/schedule/warning.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/process_state.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/launch/binding.hpp"
#include "runtime/verify/verify.hpp"
#include "support/warn.hpp"

namespace hone::detail {
namespace {

/// A tensor as runs of neighbours, all of which start a multiple of `period` apart. In bytes.
struct Rows {
  std::int64_t length = 0, period = 0;
};

class BoundTensors final : public Binding {
 public:
  BoundTensors(std::shared_ptr<Chooser> chooser, Device device, Settings problem,
               tiling::Symbols symbols)
      : chooser_(std::move(chooser)),
        model_(dynamic_cast<const tiling::TileModel&>(chooser_->workload.model())),
        context_(device.context()),
        problem_(std::move(problem)),
        symbols_(std::move(symbols)),
        found_(choose()),
        fitting_(chooser_->loaded_plans.find(context_, found_.choice.config, symbols_,
                                             [&] { return trace(); })),
        outline_(outline()),
        quick_check_(outline_, context_),
        unverified_(chooser_->options.verify && (found_.choice.match != Match::exact ||
                                                 symbols_ != model_.symbols_of(problem_))) {
    if (found_.choice.match != Match::exact && found_.choice.match != Match::pinned)
      counter_ = chooser_->counter(problem_);
    chooser_->announce(problem_, found_.choice);
  }

  [[nodiscard]] const Choice& choice() const override { return found_.choice; }
  const Choice& choice(RawArguments) override { return found_.choice; }
  [[nodiscard]] const Verification& verification() const override { return found_.verification; }

  void call(const Stream& stream, RawArguments arguments) override {
    check(arguments);
    if (counter_ != nullptr) counter_->fetch_add(1, std::memory_order_relaxed);
    std::optional<LaunchVerifier> verifier;
    if (unverified_ && context_.capture(stream.native()) == 0) {
      const bool is_dense = symbols_ == model_.symbols_of(problem_);
      verifier.emplace(is_dense ? chooser_->workload : as_they_lie(), problem_, stream, arguments,
                       found_.verification);
    }
    fitting_.executable->call(stream.native(), arguments, fitting_.numbers);
    if (!verifier) return;
    verifier->check();
    unverified_ = false;
  }

  void run(const Stream&, std::string_view, std::int64_t, RawArguments) override {
    throw InternalError("a tile kernel has no stages");
  }

  Timing time(const Stream& stream, const TimingOptions& options, RawArguments arguments) override {
    check(arguments);
    Executable executable(context_, trace());
    return timer_.time(executable, stream, options, arguments);
  }

 private:
  [[nodiscard]] Workload as_they_lie() const {
    return Workload(new tiling::TileModel(model_.definition, symbols_));
  }

  [[nodiscard]] Found choose() const {
    for (std::size_t i = 0; i < model_.tensors.tensors.size(); ++i) refuse_repeats(i);
    Found found = chooser_->find(context_, problem_, {}, false);
    found.plan = {};
    return found;
  }

  [[nodiscard]] PlanData trace() const {
    PlanData plan = make_plan(as_they_lie(), problem_, found_.choice.config, context_.info);
    plan.check_limits(context_.info);
    const Workload& workload = chooser_->workload;
    if (const std::string text = tiling::warning_of(workload.space(problem_, context_.info));
        !text.empty())
      warn(chooser_->options.warn, fmt::format("{}: {}", describe(workload, problem_), text));
    return plan;
  }

  /// The arguments' slots, with the counts for these sizes.
  [[nodiscard]] PlanData outline() const {
    const PlanData& plan = fitting_.executable->plan();
    PlanData own{.slots = {plan.slots.begin(), plan.slots.begin() + std::ssize(model_.signature)}};
    for (Slot& slot : own.slots) slot.count = value_of(slot.formula, slot.count, fitting_.numbers);
    return own;
  }

  /// The stride and the size of each axis that has several positions, the least stride first.
  [[nodiscard]] std::vector<std::pair<std::int64_t, std::int64_t>> steps_of(
      std::size_t tensor) const {
    std::vector<std::pair<std::int64_t, std::int64_t>> steps;
    std::size_t next = model_.first_symbol(tensor);
    for (const int axis : model_.tensors.tensors[tensor].axes) {
      if (symbols_[axis] == 0) return {};
      if (symbols_[axis] > 1) steps.emplace_back(symbols_[next], symbols_[axis]);
      ++next;
    }
    std::ranges::sort(steps);
    return steps;
  }

  void refuse_repeats(std::size_t tensor) const {
    const tiling::TensorInfo& own = model_.tensors.tensors[tensor];
    Size last = 0;
    for (const auto& [stride, size] : steps_of(tensor)) {
      if (own.role != Role::input && stride <= last.for_now()) {
        throw UsageError(
            fmt::format("{}: '{}' is written, but with its stride of {} it overlaps itself",
                        model_.name, own.name, stride));
      }
      last = last + Size(stride) * (size - 1);
    }
  }

  [[nodiscard]] Rows rows_of(std::size_t tensor) const {
    const int element = size_of(model_.tensors.tensors[tensor].type);
    Rows rows{element, 0};
    for (const auto& [stride, size] : steps_of(tensor)) {
      if (stride * element == rows.length && rows.period == 0) {
        rows.length *= size;
      } else {
        rows.period = std::gcd(rows.period, stride * element);
      }
    }
    return rows;
  }

  /// Whether two tensors, the second `apart` bytes after the first, may share the memory they span.
  [[nodiscard]] bool may_share(std::size_t first, std::size_t second, std::int64_t apart) const {
    const auto is_this_pair = [&](const auto& pair) {
      return std::ranges::is_permutation(pair, std::array{int(first), int(second)});
    };
    const auto strides = [&](std::size_t tensor) {
      return std::span(symbols_).subspan(model_.first_symbol(tensor),
                                         model_.tensors.tensors[tensor].axes.size());
    };
    if (apart == 0)
      return std::ranges::any_of(model_.tensors.in_place, is_this_pair) &&
             std::ranges::equal(strides(first), strides(second));
    // Blocks of one matrix lie between each other's rows.
    const Rows a = rows_of(first), b = rows_of(second);
    const std::int64_t period = std::gcd(a.period, b.period),
                       offset = period > 0 ? (apart % period + period) % period : 0;
    return offset >= a.length && offset + b.length <= period;
  }

  void check(RawArguments arguments) const {
    refuse_if_inherited(context_.info.backend);
    if (quick_check_.passes(arguments)) return;
    check_arguments(model_.name, outline_.slots, context_, arguments);
    const auto& tensors = model_.tensors.tensors;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const auto apart =
            distance_if_overlapping(outline_.slots, arguments, tensors[j].slot, tensors[i].slot);
        if (apart && !may_share(j, i, *apart))
          throw UsageError(fmt::format("{}: '{}' and '{}' overlap", model_.name, tensors[j].name,
                                       tensors[i].name));
      }
    }
  }

  std::shared_ptr<Chooser> chooser_;
  const tiling::TileModel& model_;
  Context& context_;
  Settings problem_;
  tiling::Symbols symbols_;
  Found found_;
  LoadedPlans::Fitting fitting_;
  PlanData outline_;
  QuickCheck quick_check_;
  std::atomic<bool> unverified_;
  Chooser::Counter* counter_ = nullptr;
  LaunchTimer timer_;
};

}  // namespace

std::shared_ptr<Binding> bind_tensors(std::shared_ptr<Chooser> chooser, Device device,
                                      Settings problem, std::vector<std::int64_t> symbols) {
  return std::make_shared<BoundTensors>(std::move(chooser), device, std::move(problem),
                                        std::move(symbols));
}

}  // namespace hone::detail
