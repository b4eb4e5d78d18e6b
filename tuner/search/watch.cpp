#include "tuner/search/watch.hpp"

#include <utility>

#include "support/clock.hpp"

namespace hone::detail {
namespace {

thread_local Watch* innermost_watch = nullptr;

}  // namespace

Watch::Watch(std::function<void()> look, double seconds_between)
    : look_(std::move(look)),
      seconds_between_(seconds_between),
      due_(now() + seconds_between),
      outer_(std::exchange(innermost_watch, this)) {}

Watch::~Watch() { innermost_watch = outer_; }

void Watch::heed() {
  for (Watch* watch = innermost_watch; watch != nullptr; watch = watch->outer_) {
    const double time = now();
    if (time < watch->due_) continue;
    watch->due_ = time + watch->seconds_between_;
    watch->look_();
  }
}

}  // namespace hone::detail
