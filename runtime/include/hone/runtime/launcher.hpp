#pragma once

#include <boost/hana/length.hpp>

#include "hone/detail/binder.hpp"

namespace hone {
namespace detail {

template <class Parameter>
using launch_t = typename LaunchParameter<Parameter>::type;

template <class... Parameters>
std::array<RawArgument, sizeof...(Parameters)> raw_arguments(
    const launch_t<Parameters>&... arguments) {
  return {LaunchParameter<Parameters>::raw(arguments)...};
}

template <class W, class... Parameters>
class TypedBound {
 public:
  explicit TypedBound(std::shared_ptr<Binding> binding) : binding_(std::move(binding)) {}

  /// Queues the stages "prepare", "main" and "finish". After the first call with a stream it does
  /// not wait, allocate or touch a file.
  void operator()(const Stream& stream, launch_t<Parameters>... arguments) const {
    binding_->call(stream, raw_arguments<Parameters...>(arguments...));
  }

  /// Queues one stage, `repeats` times. Stages share their scratch memory on one stream only.
  void run(const Stream& stream, std::string_view stage, std::int64_t repeats,
           launch_t<Parameters>... arguments) const {
    binding_->run(stream, stage, repeats, raw_arguments<Parameters...>(arguments...));
  }

  /// Times the main stage as the tuner does, after the stream's earlier work.
  Timing time(const Stream& stream, const TimingOptions& options,
              launch_t<Parameters>... arguments) const {
    return binding_->time(stream, options, raw_arguments<Parameters...>(arguments...));
  }

  /// The config for buffers that are aligned and apart.
  [[nodiscard]] const Choice& choice() const { return binding_->choice(); }

  /// The config for these very arguments.
  [[nodiscard]] const Choice& choice(launch_t<Parameters>... arguments) const {
    return binding_->choice(raw_arguments<Parameters...>(arguments...));
  }

 private:
  std::shared_ptr<Binding> binding_;
};

template <class W, class... Parameters>
class TypedLauncher {
 public:
  using Problem = typename W::Problem;

  TypedLauncher(W workload, LaunchOptions options)
      : binder_(std::make_shared<Binder>(std::move(workload), std::move(options))) {}

  /// Launches the problem with the best config that is known. The arguments are those of `W::plan`.
  void operator()(const Stream& stream, const Problem& problem,
                  launch_t<Parameters>... arguments) const {
    binder_->launch(stream, {words_of(problem), &problem, settings_of},
                    raw_arguments<Parameters...>(arguments...));
  }

  /// Looks the problem up, traces it, compiles it if its source is new, and allocates its scratch.
  [[nodiscard]] TypedBound<W, Parameters...> bind(Device device, const Problem& problem) const {
    return TypedBound<W, Parameters...>(
        binder_->bind(device, {words_of(problem), &problem, settings_of}));
  }

  /// What `bind` would choose. It compiles nothing and writes nothing.
  [[nodiscard]] Choice look_up(Device device, const Problem& problem) const {
    return binder_->look_up(device,
                            binder_->workload().problem(to_settings(problem), device.info()));
  }

  [[nodiscard]] LaunchOptions options() const { return binder_->options(); }

  /// Takes new options, and reads the tuned configs again. What is already bound stays as it is.
  void configure(LaunchOptions options) const { binder_->configure(std::move(options)); }

  /// Adds the counts so far to `LaunchOptions::record`. It also happens when the launcher ends.
  void save_record() const { binder_->save_record(); }

  [[nodiscard]] Binder& binder() const { return *binder_; }

 private:
  static auto words_of(const Problem& problem) {
    std::array<std::uint64_t,
               decltype(boost::hana::length(boost::hana::accessors<Problem>()))::value>
        words{};
    std::size_t next = 0;
    for_each_field(problem,
                   [&](const char*, const auto& field) { words[next++] = key_word(field); });
    return words;
  }

  static Settings settings_of(const void* problem) {
    return to_settings(*static_cast<const Problem*>(problem));
  }

  std::shared_ptr<Binder> binder_;
};

}  // namespace detail

/// One problem of a workload on one device, with its config chosen and its kernels loaded. Copies
/// are handles, and may be called from many threads.
template <class W>
using Bound = typename detail::WithSignature<detail::TypedBound, W>::type;

/// Launches a workload with its tuned configs, on any device and size. Build it once and call it
/// from many threads. Copies share one cache. Its members are those of detail::TypedLauncher.
template <WorkloadStruct W>
class Launcher : public detail::WithSignature<detail::TypedLauncher, W>::type {
  using Base = typename detail::WithSignature<detail::TypedLauncher, W>::type;

 public:
  Launcher() : Base(W{}, {}) {}
  explicit Launcher(W workload, LaunchOptions options = {})
      : Base(std::move(workload), std::move(options)) {}
};

}  // namespace hone
