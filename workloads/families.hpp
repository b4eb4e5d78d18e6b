#pragma once

// Each gives a workload in all its types, the default one first.

#include "hone/dsl/workload.hpp"

namespace hone::detail {

std::vector<Workload> gemv_family();
std::vector<Workload> gemm_family();
std::vector<Workload> attention_family();
std::vector<Workload> rows_family();
std::vector<Workload> primitives_family();
std::vector<Workload> ttm_family();
std::vector<Workload> tsp_family();
std::vector<Workload> prp_family();

}  // namespace hone::detail
