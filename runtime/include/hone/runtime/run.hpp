#pragma once

#include <variant>

#include "hone/dsl/types.hpp"
#include "hone/runtime/device.hpp"
#include "hone/runtime/options.hpp"

namespace hone {

/// What `hone run` and `hone bench` hand to a workload's own `run` member. That member calls
/// `measure`, or does the work itself and calls `report`. It throws WrongResult if a check fails.
class Run {
 public:
  using Numbers = std::vector<std::int64_t>;
  using Result = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, Numbers>;

  virtual ~Run() = default;

  [[nodiscard]] virtual const Stream& stream() const = 0;
  /// For the workload's launchers. They hold --configs, --config and --strict.
  [[nodiscard]] virtual const LaunchOptions& launch_options() const = 0;
  [[nodiscard]] virtual const TimingOptions& timing_options() const = 0;

  /// Does what `hone run` does for any workload: binds the problem, runs it on the workload's
  /// inputs, verifies it, times it and reports that.
  virtual void measure() = 0;

  /// The verified contents of an output after `measure`. Throws UsageError for another name or
  /// type.
  template <class T>
  [[nodiscard]] std::vector<T> output(std::string_view name) const {
    std::vector<T> values;
    download(name, type_of<T>, [&](std::size_t count) -> void* {
      values.resize(count);
      return values.data();
    });
    return values;
  }

  /// The config that ran, and the time of one unit of its work. It replaces an earlier report.
  virtual void report(const Choice& choice, const Timing& timing) = 0;
  /// Says that nothing has checked the result, so that it is not shown as verified.
  virtual void set_unchecked() = 0;
  /// Sets a key of the `result`.
  virtual void result(std::string_view name, Result value) = 0;

  /// Shows a line on stderr, in place of the last one in a terminal. It may be called at any rate.
  virtual void progress(const std::string& line) = 0;
  /// Whether Ctrl-C or SIGTERM has come. From the first call on, they do not end the process, and
  /// the workload should save what it must and throw Error.
  virtual bool interrupted() = 0;

  /// Spreads tasks 0 to `count` - 1 over the devices and MPI ranks of the command. `work` does one,
  /// on one thread for each device. `collect` is given each task's numbers once, in any order, one
  /// call at a time. Every rank runs the workload's `run` up to here, and rank 0 alone goes on.
  virtual void distribute(
      std::int64_t count, const std::function<Numbers(const Stream&, std::int64_t task)>& work,
      const std::function<void(std::int64_t task, const Numbers&)>& collect) = 0;

 private:
  virtual void download(std::string_view name, Type type,
                        const std::function<void*(std::size_t count)>& room) const = 0;
};

}  // namespace hone
