#pragma once

// A shared library of workloads for Python's `hone.load`. Build it with CMake's
// hone_add_python_library.

#include <vector>

#include "hone/dsl/workload.hpp"

#ifndef HONE_HEADERS
#error "hone: <hone/python.hpp> is for a target that hone_add_python_library has made"
#endif

/// Names the library's workloads and tile kernels, once, outside any namespace.
#define HONE_PYTHON_LIBRARY(...)                                       \
  extern "C" void HONE_HEADERS();                                      \
  extern "C" __attribute__((visibility("default"))) void hone_library( \
      std::vector<::hone::Workload>& all) {                            \
    HONE_HEADERS();                                                    \
    all = std::initializer_list<::hone::Workload>{__VA_ARGS__};        \
  }
