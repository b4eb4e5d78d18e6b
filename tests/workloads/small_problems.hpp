#pragma once

#include <map>
#include <string>
#include <vector>

namespace hone::test {

/// By the workload's name. They have ragged edges, and work for several blocks.
inline const std::map<std::string, std::vector<std::string>>& small_problems() {
  static const std::map<std::string, std::vector<std::string>> problems{
      {"stream", {"n=2053"}},
      {"prp", {"exponent=5", "exponent=521", "exponent=4423", "exponent=21701"}},
      {"gemv",
       {"rows=19,cols=131", "rows=13,cols=132,stride=136", "rows=67,cols=19,transpose=true",
        "rows=131,cols=36,stride=40,transpose=true"}},
      {"gemm", {"m=70,n=72,k=88,transpose_b=true", "batch=2,m=40,n=67,k=35,transpose_a=true"}},
      {"attention",
       {"heads=2,kv_heads=1,queries=70,keys=40,dim=16",
        "heads=4,kv_heads=2,queries=3,keys=70,dim=16"}},
      {"softmax", {"rows=19,cols=131", "rows=2,cols=4104"}},
      {"rms_norm", {"rows=19,cols=131", "rows=2,cols=4104"}},
      {"cross_entropy", {"rows=19,cols=131", "rows=2,cols=4104"}},
      {"scan", {"n=5003"}},
      {"select", {"n=5003"}},
      {"histogram", {"n=5003,bins=200", "n=2000,bins=9000"}},
      {"transpose", {"rows=67,cols=35", "rows=72,cols=40"}},
      {"scaled_gemv", {"rows=13,cols=136,stride=144", "rows=67,cols=19,transpose=true"}},
      {"ttm",
       {"fibres=23,nonzeros=300,mode_size=90,rank=12", "fibres=9,nonzeros=70,mode_size=40,rank=7"}},
      {"tsp", {"cities=8,chunk=7", "cities=6,chunk=4,costs=u64"}},
  };
  return problems;
}

}  // namespace hone::test
