#include "hone/workloads.hpp"

namespace hone {

// Of workloads with one name, the first has the default tags.
std::vector<Workload> built_in_workloads() {
  return {StreamCopy<double>{}, StreamScale<double>{}, StreamAdd<double>{},  StreamTriad<double>{},
          StreamDot<double>{},  StreamCopy<float>{},   StreamScale<float>{}, StreamAdd<float>{},
          StreamTriad<float>{}, StreamDot<float>{},    Gemv<float>{},        Gemv<double>{},
          Gemv<std::int32_t>{}};
}

}  // namespace hone
