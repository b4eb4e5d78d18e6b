#include "runtime/cuda/cupti.hpp"

#include "runtime/cuda/calls.hpp"
#include "runtime/cuda/cupti_library.hpp"

namespace hone::detail {
namespace {

class CuptiReader final : public CounterReader {
 public:
  CuptiReader(CudaDriver::Handle context, int ordinal, const std::vector<std::string>& wanted)
      : context_(context) {
    const cuda_calls::Current current(context_);
    cupti_.call(cupti_.initialize, {});
    // It comes first, since it is what tells of a lack of permission.
    std::vector<std::uint8_t> available(cupti_.call(cupti_.availability, {context_}).size);
    cupti_.call(cupti_.availability, {context_, available.size(), available.data()});
    const char* chip = cupti_.call(cupti_.chip, {std::size_t(ordinal)}).name;
    host_ =
        owned(cupti_.call(cupti_.open_host, {0, chip, available.data()}).made, cupti_.close_host);

    for (const std::string& name : wanted) {
      const char* text = name.c_str();
      if (Cupti::attempt(cupti_.add_metrics, {host_.get(), &text, 1}).first == 0)
        names_.push_back(name);
    }
    for (const std::string& name : names_) texts_.push_back(name.c_str());
    config_.resize(cupti_.call(cupti_.config_size, {host_.get()}).count);
    cupti_.call(cupti_.config, {host_.get(), config_.size(), config_.data()});
  }

  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }

  std::vector<std::vector<double>> read(std::size_t kernels, const std::function<void()>& prepare,
                                        const std::function<void()>& run) override {
    std::vector<std::uint8_t> data = collect(kernels, prepare, run);
    std::vector<std::vector<double>> rows(
        cupti_.call(cupti_.ranges, {data.data(), data.size()}).count,
        std::vector<double>(names_.size()));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      cupti_.call(cupti_.evaluate, {host_.get(), data.data(), data.size(), i, texts_.data(),
                                    texts_.size(), rows[i].data()});
    }
    return rows;
  }

 private:
  static std::shared_ptr<void> owned(Cupti::Object object, const Cupti::Call<Cupti::One>& release) {
    return {object, [&release](Cupti::Object own) { Cupti::attempt(release, {own}); }};
  }

  /// The profiler is on for no longer than this, so that it is in no timed run.
  std::vector<std::uint8_t> collect(std::size_t kernels, const std::function<void()>& prepare,
                                    const std::function<void()>& run) {
    const cuda_calls::Current current(context_);
    const auto profiler = owned(cupti_.call(cupti_.enable, {context_}).made, cupti_.disable);
    std::vector<std::uint8_t> data(
        cupti_
            .call(cupti_.data_size,
                  {profiler.get(), texts_.data(), texts_.size(), kernels, std::uint32_t(kernels)})
            .size);
    cupti_.call(cupti_.clear_data, {profiler.get(), data.size(), data.data()});
    cupti_.call(cupti_.set_up, {.profiler = profiler.get(),
                                .config_size = config_.size(),
                                .config = config_.data(),
                                .data_size = data.size(),
                                .data = data.data(),
                                .ranges = kernels});
    for (bool is_last = false; !is_last;) {
      prepare();
      cupti_.call(cupti_.start, {profiler.get()});
      run();
      is_last = cupti_.call(cupti_.stop, {profiler.get()}).is_last != 0;
    }
    cupti_.call(cupti_.decode, {profiler.get()});
    return data;
  }

  const Cupti& cupti_ = Cupti::get();
  CudaDriver::Handle context_;
  std::shared_ptr<void> host_;
  std::vector<std::string> names_;
  std::vector<const char*> texts_;
  std::vector<std::uint8_t> config_;
};

}  // namespace

std::unique_ptr<CounterReader> cupti_reader(CudaDriver::Handle context, int ordinal,
                                            const std::vector<std::string>& names) {
  return std::make_unique<CuptiReader>(context, ordinal, names);
}

}  // namespace hone::detail
