#include "workloads/families.hpp"

namespace hone::detail {

std::vector<Workload> ttm_family() { return {}; }

}  // namespace hone::detail
