hone_add_test_program(fence_tests
  SOURCES ../harness.cpp description_test.cpp forms_test.cpp order_test.cpp
  LIBRARIES hone::workloads nlohmann_json::nlohmann_json OpenCL::OpenCL)
hone_add_test(fences fence_tests --test-suite-exclude=clang,device)
hone_add_test(fences.clang fence_tests --test-suite=clang)
hone_add_test(fences.device fence_tests --test-suite=device)
