if(NOT TARGET hone_bench_cuda OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  return()
endif()

# CUB is compiled for one GPU, the H100 unless told otherwise, and only when this is asked for by name.
set(HONE_BENCH_ARCHITECTURE 90 CACHE STRING "The compute capability that patterns_vs_cub is for")
add_custom_command(OUTPUT cub_calls.o DEPENDS cub_calls.cu cub_calls.hpp
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -O2 -arch=sm_${HONE_BENCH_ARCHITECTURE} -Xcompiler -fPIC
    -c ${CMAKE_CURRENT_SOURCE_DIR}/cub_calls.cu -o cub_calls.o)
hone_add_bench(patterns_vs_cub hone_bench_cuda hone::tuner)
target_sources(patterns_vs_cub PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cub_calls.o)
set_target_properties(patterns_vs_cub PROPERTIES EXCLUDE_FROM_ALL ON)
