// An OpenCL program that owns its context, its queue and its buffers.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <hone/gemv.hpp>

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    std::puts("skipped: there is no OpenCL device");
    return 77;
  }
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const auto buffer = [&](std::vector<float> values) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float),
                          values.data(), nullptr);
  };
  cl_mem a = buffer({1, 2, 3, 4, 5, 6});
  cl_mem x = buffer({0, 2, 3});
  cl_mem y = buffer({0, 0, 0});

  // x starts at element 1 of its buffer.
  hone::gemv<float>(queue, {.rows = 3, .cols = 2}, y, a, {x, 1});

  std::array<float, 3> result{};
  clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof result, result.data(), 0, nullptr, nullptr);
  std::printf("y = %g %g %g\n", result[0], result[1], result[2]);
  return result == std::array{8.F, 18.F, 28.F} ? 0 : 1;
}
