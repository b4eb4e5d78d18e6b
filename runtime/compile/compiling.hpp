#pragma once

#include <atomic>

namespace hone::detail {

/// Lives while a vendor's compiler is at work in this process, so that the handler of a crash can
/// tell whose it is.
class Compiling {
 public:
  Compiling() { ++count_; }
  Compiling(const Compiling&) = delete;
  Compiling& operator=(const Compiling&) = delete;
  ~Compiling() { --count_; }

  static bool is_any() { return count_ > 0; }

 private:
  static inline std::atomic<int> count_ = 0;
};

}  // namespace hone::detail
