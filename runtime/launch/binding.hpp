#pragma once

#include "runtime/launch/chooser.hpp"

namespace hone::detail {

std::shared_ptr<Binding> make_binding(std::shared_ptr<Chooser> chooser, Device device,
                                      Settings problem);

/// For a tile kernel, on tensors that lie as the symbols say.
std::shared_ptr<Binding> bind_tensors(std::shared_ptr<Chooser> chooser, Device device,
                                      Settings problem, std::vector<std::int64_t> symbols);

/// Times a plan's main stage on a stream of its own.
class LaunchTimer {
 public:
  Timing time(Executable& executable, const Stream& stream, const TimingOptions& options,
              RawArguments arguments);

 private:
  std::mutex mutex_;
  std::optional<Stream> stream_;
};

}  // namespace hone::detail
