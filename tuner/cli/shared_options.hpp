#pragma once

// The options that several commands take.

#include "hone/dsl/workload.hpp"

namespace hone::cli {

inline Option cache_option() {
  return {"cache", "cold|warm",
          "empty the device's cache before each run, or not (default: cold on a GPU)"};
}
inline Option config_option() {
  return {"config", "K=V,...", "use this config; what it leaves out has its default"};
}
inline Option csv_option() { return {"csv", "", "print the table as CSV"}; }
inline Option no_verify_option() {
  return {"no-verify", "", "do not compare outputs with anything"};
}
inline Option prior_option() {
  return {"prior", "FILE", "results from another device or problem to start from; may be repeated"};
}
inline Option reference_config_option() {
  return {"reference-config", "K=V,...",
          "for a workload with no reference: the config that is right, in place of the default"};
}
inline Option strategy_option() {
  return {"strategy", "NAME", "how to search; `list` shows them all (default: auto)"};
}
inline Option strict_option() { return {"strict", "", "fail unless the match is exact or pinned"}; }
inline Option tolerance_option() {
  return {"tolerance", "ABS[,REL]",
          "how far a real output may be off, in place of the workload's own bound"};
}

}  // namespace hone::cli
