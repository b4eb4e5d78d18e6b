add_library(tile_examples MODULE examples_library.cpp)
hone_own_target(tile_examples)
target_link_libraries(tile_examples PRIVATE hone::runtime fmt::fmt)
set_target_properties(tile_examples PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

if(TARGET hone_bench_cuda)
  hone_add_bench(gemm_vs_cublas hone_bench_cuda)
endif()
