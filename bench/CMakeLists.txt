function(hone_add_bench name)
  add_executable(${name} ${name}.cpp)
  hone_own_target(${name})
  target_link_libraries(${name} PRIVATE fmt::fmt ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endfunction()

hone_add_bench(search_quality hone::tuner Threads::Threads)
target_sources(search_quality PRIVATE search_plot.cpp)
hone_add_bench(range_selection hone::tuner)
hone_add_bench(space_building hone::tuner)
hone_add_bench(cluster_scaling hone::tuner nlohmann_json::nlohmann_json)

if(TARGET CUDA::cublas)
  add_library(hone_bench_cuda STATIC cuda_support.cpp)
  hone_own_target(hone_bench_cuda)
  target_link_libraries(hone_bench_cuda PUBLIC hone::workloads CUDA::cudart CUDA::cublas PRIVATE fmt::fmt)
endif()

add_subdirectory(irregular)
add_subdirectory(prp)
add_subdirectory(tiles)

if(NOT TARGET hone_bench_cuda)
  message(STATUS "No CUDA Toolkit: the GPU benchmarks are not built")
  return()
endif()

hone_add_bench(gemv_vs_cublas hone_bench_cuda)
hone_add_bench(gemv_retime hone_bench_cuda)
hone_add_bench(stream_vs_plain hone_bench_cuda)
hone_add_bench(opencl_vs_cuda hone_bench_cuda)
hone_add_bench(gemv_unseen hone_bench_cuda hone::tuner)
hone_add_bench(launch_cost hone_bench_cuda)

# It compiles every shipped kernel, which takes minutes, so it is built only when asked for by name.
hone_add_bench(embedded_gemv hone::workloads CUDA::cudart CUDA::cublas)
hone_embed(embedded_gemv CONFIGS ${PROJECT_SOURCE_DIR}/tuned_configs CUDA_ARCHITECTURES 90)
set_target_properties(embedded_gemv PROPERTIES EXCLUDE_FROM_ALL ON)
