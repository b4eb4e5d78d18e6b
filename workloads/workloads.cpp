#include "hone/workloads.hpp"

#include "workloads/families.hpp"

namespace hone {

// Of workloads with one name, the first has the default tags.
std::vector<Workload> built_in_workloads() {
  std::vector<Workload> all{StreamCopy<double>{},  StreamScale<double>{}, StreamAdd<double>{},
                            StreamTriad<double>{}, StreamDot<double>{},   StreamCopy<float>{},
                            StreamScale<float>{},  StreamAdd<float>{},    StreamTriad<float>{},
                            StreamDot<float>{}};
  for (const auto& family :
       {detail::gemv_family(), detail::gemm_family(), detail::attention_family(),
        detail::rows_family(), detail::primitives_family(), detail::ttm_family(),
        detail::tsp_family(), detail::prp_family()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace hone
