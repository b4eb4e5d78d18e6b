#pragma once

#include <memory>

#include "hone/tuner/strategy.hpp"

namespace hone::detail {

std::unique_ptr<Strategy> make_exhaustive(const SearchSetup& setup);
std::unique_ptr<Strategy> make_model_search(const SearchSetup& setup);

}  // namespace hone::detail
