hone_add_test_program(ttm_tests SOURCES product_test.cpp tns_test.cpp
  LIBRARIES hone::workloads hone::tuner nlohmann_json::nlohmann_json)
add_dependencies(ttm_tests hone_program)
hone_add_backend_tests(ttm ttm_tests --test-suite-exclude=files,nvrtc,real_files)
hone_add_backend_tests(ttm.real_files ttm_tests --test-suite=real_files)
hone_add_test(ttm.files ttm_tests --test-suite=files)
hone_add_test(ttm.nvrtc ttm_tests --test-suite=nvrtc)
