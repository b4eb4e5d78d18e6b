// A moving average of 2 * RADIUS + 1 points. Each thread does TILE outputs.
#define RADIUS 4

__kernel void smooth(__global float* out, __global const float* in, int n) {
  for (int t = 0; t < TILE; ++t) {
    const int i = (get_group_id(0) * TILE + t) * block_size_x + get_local_id(0);
    if (i >= n) return;
    float sum = 0;
#pragma unroll loop_unroll_factor
    for (int k = 0; k <= 2 * RADIUS; ++k) sum += in[i + k];
    out[i] = sum / (2 * RADIUS + 1);
  }
}
