#include "workloads/families.hpp"

namespace hone::detail {

std::vector<Workload> tsp_family() { return {}; }

}  // namespace hone::detail
