#pragma once

// A tuning's result as `hone tune --json` prints it, and as it goes to other ranks.

#include "hone/tuner/tune.hpp"
#include "runtime/store/json.hpp"

namespace hone::detail {

Json to_json(const TuneResult& result);
TuneResult result_of(const Json& object);

Json to_json(const Failures& failed);
Failures failures_of(const Json& object);

}  // namespace hone::detail
