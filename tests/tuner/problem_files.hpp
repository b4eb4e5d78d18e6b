#pragma once

// Hand-written kernels that compile on both back ends, and T1 files for them.

#include "tests/tuner/console.hpp"

namespace hone::test {

/// Spells out KERNEL, GLOBAL and THREAD for the device under test.
inline std::string with_dialect(std::string source) {
  const bool is_cuda = device().info().backend == Backend::cuda;
  for (const auto& [word, cuda, opencl] :
       {std::array{"KERNEL", "__global__", "__kernel"},
        {"GLOBAL ", "", "__global "},
        {"THREAD", "(blockIdx.x * blockDim.x + threadIdx.x)", "get_global_id(0)"}}) {
    if (source.find(word) != std::string::npos)
      source = replaced(source, word, is_cuda ? cuda : opencl);
  }
  return source;
}

/// out = 2 in + 1, with the fault that FAULT chooses.
inline const std::string faulty_source =
    R"(KERNEL void affine(GLOBAL float* out, GLOBAL const float* in, int n) {
  const int i = THREAD;
#if FAULT == 1
  this is not code;
#elif FAULT == 2
  out[i + ((long)n << 36)] = 0;
#elif FAULT == 3
  while (((GLOBAL const volatile float*)in)[0] < n) {}
#elif FAULT == 4
  return;
#elif FAULT == 6
  if (i == 0) out[n] = 0;
#endif
  if (i < n) out[i] = FAULT == 5 && i == 5 ? in[0] / in[0] : 2 * in[i] + 1;
})";

inline Document parameter(const std::string& name, const std::string& values,
                          const Document& fallback) {
  return {{"Name", name}, {"Type", "int"}, {"Values", values}, {"Default", fallback}};
}

/// For `affine` on 256 elements, with in[i] = i.
inline Document affine_problem(const std::string& faults = "[0]",
                               const std::string& blocks = "[32]") {
  Document file = Document::parse(R"({"KernelSpecification": {
    "KernelName": "affine", "KernelFile": "kernel.txt", "GlobalSizeType": "OpenCL",
    "GlobalSize": {"X": "256"}, "LocalSize": {"X": "block_size_x"},
    "Arguments": [
      {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 256},
      {"Name": "in", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 256,
       "FillType": "Generator", "DataSource": "i"},
      {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 256}],
    "ReferenceArguments": [
      {"Name": "right", "TargetName": "out", "FillType": "Generator", "DataSource": "2 * i + 1"}]},
    "Search": {"Name": "Deterministic"}})");
  file["KernelSpecification"]["Language"] =
      device().info().backend == Backend::cuda ? "CUDA" : "OpenCL";
  file["ConfigurationSpace"]["TuningParameters"] = {parameter("FAULT", faults, 0),
                                                    parameter("block_size_x", blocks, 32)};
  return file;
}

/// As problem.json and kernel.txt.
inline void save_problem(const TempFolder& folder, const Document& file,
                         const std::string& source = faulty_source) {
  write_text(folder / "problem.json", file.dump(1));
  write_text(folder / "kernel.txt", with_dialect(source));
}

}  // namespace hone::test
