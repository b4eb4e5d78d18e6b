// A CUDA runtime-API program that owns its memory and its stream, and captures hone in a graph.

#include <cuda_runtime.h>

#include <cstdio>
#include <hone/gemv.hpp>

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

float* filled(std::int64_t count, float value) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  check(cudaMemcpy(memory, std::vector(count, value).data(), count * sizeof(float),
                   cudaMemcpyHostToDevice));
  return static_cast<float*>(memory);
}

int main() try {
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    std::puts("skipped: there is no CUDA device");
    return 77;
  }
  const hone::GemvProblem problem{.rows = 24, .cols = 300'001};
  float* a = filled(problem.rows * problem.cols, 0.5F);
  float* x = filled(problem.cols, 2.F);
  float* y = filled(problem.rows, 0.F);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));

  // The first call binds the problem. From then on a call is one kernel launch.
  hone::gemv(stream, problem, y, a, x);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(cudaMemsetAsync(y, 0, problem.rows * sizeof(float), stream));
  hone::gemv(stream, problem, y, a, x);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph, 0));
  for (int i = 0; i < 3; ++i) {
    hone::gemv(stream, problem, y, a, x);
    check(cudaGraphLaunch(replay, stream));
  }

  float last = 0;
  check(cudaMemcpy(&last, y + problem.rows - 1, sizeof last, cudaMemcpyDeviceToHost));
  std::printf("y[23] = %g\n", last);
  return last == 300'001.F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
