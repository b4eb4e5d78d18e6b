// The stencil, the SGEMM and the softmax, with every command of the `hone` program.

#include <hone/tuner.hpp>

#include "sgemm.hpp"
#include "softmax.hpp"
#include "stencil.hpp"

int main(int argc, char** argv) {
  using namespace example;
  return command_line(argc, argv, {Stencil{}, Sgemm{}, Softmax<float>{}, Softmax<f16>{}});
}
