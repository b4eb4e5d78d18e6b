// A tile kernel on tensors of given sizes, strides and alignments.

#include "dsl/describe/workload.hpp"
#include "hone/dsl/error.hpp"
#include "runtime/devices/process_state.hpp"
#include "runtime/launch/binding.hpp"
#include "runtime/launch/capture.hpp"
#include "runtime/launch/tensor_checks.hpp"
#include "runtime/verify/verify.hpp"

namespace hone::detail {
namespace {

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
        fitting_(chooser_->fit(context_, problem_, found_.choice.config, symbols_)),
        unverified_(chooser_->options.verify && (found_.choice.match != Match::exact ||
                                                 symbols_ != model_.symbols_of(problem_))) {
    if (found_.choice.match != Match::exact && found_.choice.match != Match::pinned)
      counter_ = chooser_->counter(problem_);
    fitting_.traced->executable();
    chooser_->announce(problem_, found_);
  }

  [[nodiscard]] const Choice& choice() const override { return found_.choice; }
  const Choice& choice(RawArguments) override { return found_.choice; }
  [[nodiscard]] const Verification& verification() const override { return found_.verification; }

  void call(const Stream& stream, RawArguments arguments) override {
    check(arguments);
    capturer_.note(stream, problem_, arguments, symbols_);
    if (counter_ != nullptr) counter_->fetch_add(1, std::memory_order_relaxed);
    std::optional<LaunchVerifier> verifier;
    if (unverified_ && context_.capture(stream.native()) == 0) {
      const bool is_dense = symbols_ == model_.symbols_of(problem_);
      verifier.emplace(is_dense ? chooser_->workload : as_they_lie(), problem_, stream, arguments,
                       found_.verification);
    }
    fitting_.traced->executable().call(stream.native(), arguments, fitting_.numbers);
    if (!verifier) return;
    verifier->check();
    unverified_ = false;
  }

  void run(const Stream&, std::string_view, std::int64_t, RawArguments) override {
    throw InternalError("a tile kernel has no stages");
  }

  Timing time(const Stream& stream, const TimingOptions& options, RawArguments arguments) override {
    check(arguments);
    Executable executable(context_, fitting_.traced->plan.resized(fitting_.numbers));
    return timer_.time(executable, stream, options, arguments);
  }

 private:
  [[nodiscard]] Workload as_they_lie() const {
    return Workload(new tiling::TileModel(model_.definition, symbols_));
  }

  [[nodiscard]] Found choose() const {
    refuse_repeats(model_, symbols_);
    Found found = chooser_->find(context_, problem_, {}, symbols_);
    found.plan = {};
    return found;
  }

  void check(RawArguments arguments) const {
    refuse_if_inherited(context_.info.backend);
    if (fitting_.traced->quick_check.passes(arguments, fitting_.numbers)) return;
    const std::vector<Slot> slots = fitting_.traced->outline(fitting_.numbers).slots;
    check_arguments(model_.name, slots, context_, arguments);
    refuse_overlaps(model_, symbols_, slots, arguments);
  }

  std::shared_ptr<Chooser> chooser_;
  const tiling::TileModel& model_;
  Context& context_;
  Settings problem_;
  tiling::Symbols symbols_;
  Found found_;
  Chooser::Fitting fitting_;
  std::atomic<bool> unverified_;
  Chooser::Counter* counter_ = nullptr;
  LaunchTimer timer_;
  Capturer capturer_{*chooser_};
};

}  // namespace

std::shared_ptr<Binding> bind_tensors(std::shared_ptr<Chooser> chooser, Device device,
                                      Settings problem, std::vector<std::int64_t> symbols) {
  return std::make_shared<BoundTensors>(std::move(chooser), device, std::move(problem),
                                        std::move(symbols));
}

}  // namespace hone::detail
