// The tile kernels of this folder, with every command of the `hone` program.

#include <hone/tuner.hpp>

#include "heat.hpp"
#include "linear_gelu.hpp"
#include "local_attention.hpp"
#include "rms_norm.hpp"
#include "sgemm.hpp"
#include "softmax.hpp"
#include "stencil.hpp"
#include "transpose.hpp"

int main(int argc, char** argv) {
  using namespace example;
  return hone::command_line(argc, argv,
                            {linear_gelu, rms_norm, transpose, heat, stencil, sgemm,
                             softmax<float>(), softmax<f16>(), local_attention(1024, 50)});
}
