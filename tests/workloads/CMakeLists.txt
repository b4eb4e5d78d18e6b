hone_add_test_program(workload_tests
  SOURCES gemv_test.cpp huge_tensors_test.cpp patterns_test.cpp scaled_gemv_test.cpp stream_test.cpp
  LIBRARIES hone::workloads hone::tuner)
hone_add_backend_tests(workloads workload_tests --test-suite-exclude=huge_*,nvrtc,patterns)
hone_add_backend_tests(workloads.patterns workload_tests --test-suite=patterns)
hone_add_backend_tests(workloads.huge_tensors workload_tests --test-suite=huge_tensors)
hone_add_backend_tests(workloads.huge_matrix workload_tests --test-suite=huge_matrix)
hone_add_test(workloads.nvrtc workload_tests --test-suite=nvrtc)

add_subdirectory(prp)
add_subdirectory(tsp)
add_subdirectory(ttm)
