// Turns the tensors of a launch into symbols, and finds their binding.

#include <fmt/format.h>

#include "dsl/tiles/model/model.hpp"
#include "hone/dsl/error.hpp"
#include "hone/tiles/kernel.hpp"
#include "runtime/launch/arguments.hpp"
#include "runtime/launch/router.hpp"
#include "support/text.hpp"

namespace hone::tiles {
namespace {

/// It allocates nothing unless it throws.
class TensorCall {
 public:
  TensorCall(const tiling::TileModel& model, std::span<const detail::TileArgument> arguments)
      : model_(model), given_(arguments), count_(model.tensors.axes.size()) {
    for (std::size_t i = 0; i < arguments.size(); ++i) raw_[i] = arguments[i].raw;
    std::fill_n(symbols_.begin(), count_, -1);
    for (const tiling::TensorInfo& tensor : model.tensors.tensors) add(tensor);
    problem_ = {symbols_.data(), count_};
  }

  [[nodiscard]] detail::RawArguments raw() const { return {raw_.data(), given_.size()}; }

  [[nodiscard]] detail::ProblemKey key() const {
    return {{reinterpret_cast<const std::uint64_t*>(symbols_.data()), count_}, &problem_};
  }

 private:
  void add(const tiling::TensorInfo& tensor) {
    const Shape &shape = *given_[tensor.slot].shape, &strides = *given_[tensor.slot].strides;
    const std::size_t rank = tensor.axes.size();
    if (shape.rank() != rank || (strides.rank() != rank && strides.rank() != 0)) {
      refuse(tensor,
             fmt::format("has the axes ({}), but {} {} are given",
                         detail::join(tensor.axes,
                                      [&](int axis) { return model_.tensors.axes[axis].name; }),
                         shape.rank() != rank ? shape.rank() : strides.rank(),
                         shape.rank() != rank ? "sizes" : "strides"));
    }
    std::int64_t dense = 1;
    for (std::size_t i = rank; i-- > 0;) {
      const std::int64_t stride = symbols_[count_ + i] = strides.rank() == 0 ? dense : strides[i];
      if (shape[i] < 0 || stride < 0)
        refuse(tensor, fmt::format("has the size {} and the stride {}, and neither may be negative",
                                   shape[i], stride));
      if (__builtin_mul_overflow(dense, std::max<std::int64_t>(shape[i], 1), &dense))
        refuse(tensor, "has too many elements");
      std::int64_t& size = symbols_[tensor.axes[i]];
      if (size >= 0 && size != shape[i]) refuse_size(tensor, tensor.axes[i], shape[i]);
      size = shape[i];
    }
    const int alignment = detail::alignment_of(given_[tensor.slot].raw);
    symbols_[count_ + rank] = alignment % detail::widest_alignment;
    count_ += rank + 1;
  }

  [[noreturn]] void refuse(const tiling::TensorInfo& tensor, const std::string& reason) const {
    throw UsageError(fmt::format("{}: '{}' {}", model_.name, tensor.name, reason));
  }

  [[noreturn]] void refuse_size(const tiling::TensorInfo& tensor, int axis,
                                std::int64_t size) const {
    const auto first = std::ranges::find_if(model_.tensors.tensors, [&](const auto& other) {
      return std::ranges::count(other.axes, axis) > 0;
    });
    refuse(tensor, fmt::format("has {} along '{}', but '{}' has {}", size,
                               model_.tensors.axes[axis].name, first->name, symbols_[axis]));
  }

  const tiling::TileModel& model_;
  std::span<const detail::TileArgument> given_;
  std::size_t count_;
  std::array<detail::RawArgument, tiling::most_arguments> raw_;
  std::array<std::int64_t, detail::most_symbols> symbols_;
  std::span<const std::int64_t> problem_;
};

}  // namespace

Shape::Shape(std::span<const std::int64_t> numbers) : rank_(numbers.size()) {
  if (rank_ > numbers_.size())
    throw UsageError(fmt::format("a tensor has up to {} axes, not {}", numbers_.size(), rank_));
  std::ranges::copy(numbers, numbers_.begin());
}

/// A kernel is often a global, so nothing that can throw is done before its first use.
struct AnyKernel::State {
  detail::TileDefinition definition;
  std::mutex mutex;
  std::atomic<const tiling::TileModel*> model = nullptr;
  std::optional<detail::Binder> binder;

  State& ready() {
    if (model.load(std::memory_order_acquire) != nullptr) return *this;
    const std::scoped_lock lock(mutex);
    if (!binder) binder.emplace(detail::tile_workload(definition), LaunchOptions{});
    model.store(&dynamic_cast<const tiling::TileModel&>(binder->workload().model()),
                std::memory_order_release);
    return *this;
  }
};

AnyKernel::AnyKernel(detail::TileDefinition definition) : state_(std::make_shared<State>()) {
  state_->definition = std::move(definition);
}

AnyKernel::operator Workload() const { return detail::tile_workload(state_->definition); }
const detail::TileDefinition& AnyKernel::definition() const { return state_->definition; }
detail::Binder& AnyKernel::binder() const { return *state_->ready().binder; }
LaunchOptions AnyKernel::options() const { return binder().options(); }
void AnyKernel::configure(LaunchOptions options) const { binder().configure(std::move(options)); }
void AnyKernel::save_record() const { binder().save_record(); }

void AnyKernel::launch_untyped(const Stream& stream, Untyped arguments) const {
  const TensorCall call(*state_->ready().model, arguments);
  binder().launch(stream, call.key(), call.raw());
}

Timing AnyKernel::time_untyped(const Stream& stream, const TimingOptions& options,
                               Untyped arguments) const {
  const TensorCall call(*state_->ready().model, arguments);
  return binder().bind(stream.device(), call.key())->time(stream, options, call.raw());
}

Choice AnyKernel::choice_untyped(Device device, Untyped arguments) const {
  return binder().bind(device, TensorCall(*state_->ready().model, arguments).key())->choice();
}

Settings AnyKernel::problem_untyped(Device device, Untyped arguments) const {
  const TensorCall call(*state_->ready().model, arguments);
  return detail::problem_of(binder().workload(), call.key(), device.info());
}

}  // namespace hone::tiles
