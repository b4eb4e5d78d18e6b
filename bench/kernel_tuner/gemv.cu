// y = A x for a row-major matrix. LANES threads share ROWS rows, and load VECTOR floats at a time.

struct alignas(4 * VECTOR) Pack {
  float item[VECTOR];
};

__device__ Pack load_streaming(const float* from) {
#if VECTOR == 4
  const float4 value = __ldcs(reinterpret_cast<const float4*>(from));
  return {value.x, value.y, value.z, value.w};
#elif VECTOR == 2
  const float2 value = __ldcs(reinterpret_cast<const float2*>(from));
  return {value.x, value.y};
#else
  return {__ldcs(from)};
#endif
}

extern "C" __global__ void gemv(float* __restrict__ y, const float* __restrict__ a,
                                const float* __restrict__ x, int rows, int cols) {
  const int first = (blockIdx.x * block_size_x + threadIdx.x) / LANES * ROWS;
  const int lane = threadIdx.x % LANES;
  float sum[ROWS] = {};
#pragma unroll loop_unroll_factor
  for (int j = lane * VECTOR; j < cols; j += LANES * VECTOR) {
    const Pack xs = *reinterpret_cast<const Pack*>(x + j);
    for (int r = 0; r < ROWS; ++r) {
      const float* from = a + size_t(min(first + r, rows - 1)) * cols + j;
      const Pack as = STREAMING ? load_streaming(from) : *reinterpret_cast<const Pack*>(from);
      for (int v = 0; v < VECTOR; ++v) sum[r] += as.item[v] * xs.item[v];
    }
  }
  for (int r = 0; r < ROWS; ++r) {
    for (int step = LANES / 2; step > 0; step /= 2) sum[r] += __shfl_down_sync(~0U, sum[r], step, LANES);
    if (lane == 0 && first + r < rows) y[first + r] = sum[r];
  }
}
