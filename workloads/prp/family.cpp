#include "workloads/families.hpp"

namespace hone::detail {

std::vector<Workload> prp_family() { return {}; }

}  // namespace hone::detail
