#pragma once

// Shares the work on each tile among several blocks, which hand on their parts from launch to
// launch.

#include "dsl/tiles/lowering/tensors.hpp"
#include "dsl/tiles/schedule/schedule.hpp"

namespace hone::tiling {

struct Stage {
  Program program;
  Schedule schedule;
  std::string suffix;
  detail::Succession succession = detail::Succession::none;
};

/// The launches that take this one's place, none of which has a split. It adds their temporaries.
std::vector<Stage> split(const Analysis& analysis, const Schedule& schedule,
                         Surroundings& surroundings);

}  // namespace hone::tiling
