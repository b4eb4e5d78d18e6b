cmake_minimum_required(VERSION 3.25)
project(hone VERSION 0.1.0 DESCRIPTION "An autotuning framework for GPU kernels" LANGUAGES CXX)

option(HONE_BUILD_TESTS "Build the tests, the examples and the benchmarks" OFF)
option(HONE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(dsl)
add_subdirectory(tuner)

if(HONE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
