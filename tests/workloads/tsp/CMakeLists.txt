hone_add_test_program(tsp_tests SOURCES search_test.cpp tsplib_test.cpp
  LIBRARIES hone::workloads hone::tuner nlohmann_json::nlohmann_json)
add_dependencies(tsp_tests hone_program)
hone_add_backend_tests(tsp tsp_tests --test-suite-exclude=files,nvrtc,real_files)
hone_add_backend_tests(tsp.real_files tsp_tests --test-suite=real_files)
hone_add_test(tsp.files tsp_tests --test-suite=files)
hone_add_test(tsp.nvrtc tsp_tests --test-suite=nvrtc)
