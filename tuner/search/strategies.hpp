#pragma once

#include <memory>

#include "hone/tuner/strategy.hpp"

namespace hone::detail {

std::unique_ptr<Strategy> make_exhaustive(const SearchSetup& setup);
std::unique_ptr<Strategy> make_model_search(const SearchSetup& setup);
std::unique_ptr<Strategy> make_genetic(const SearchSetup& setup);
std::unique_ptr<Strategy> make_annealing(const SearchSetup& setup);
std::unique_ptr<Strategy> make_local_search(const SearchSetup& setup);
std::vector<NamedStrategy> nlopt_strategies();

}  // namespace hone::detail
