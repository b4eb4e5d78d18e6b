# Builds the programs of tests/released/ as a user would, against an installed hone.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES CXX)

find_package(hone 0.1 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(CUDAToolkit 12.8 QUIET)

get_filename_component(released ../../released ABSOLUTE)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# The examples' own CMakeLists.txt calls this, which in hone's tree turns on the warnings.
function(hone_own_target target)
endfunction()
add_subdirectory(${released}/examples examples)

add_executable(row_sums_check ${released}/examples/row_sums_check.cpp)
target_link_libraries(row_sums_check PRIVATE hone::dsl)

add_executable(own_names ${released}/own_names.cpp)
target_link_libraries(own_names PRIVATE hone::tuner hone::workloads)

add_executable(embedding_tool $<TARGET_OBJECTS:kernels_tool>)
target_link_libraries(embedding_tool PRIVATE hone::tuner)
if(TARGET CUDA::nvrtc)
  set(kernels CUDA_ARCHITECTURES 90)
endif()
hone_embed(embedding_tool CONFIGS ${released}/examples/tuned_configs TOOL kernels_tool ${kernels})
