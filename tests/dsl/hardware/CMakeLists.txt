hone_add_test_program(hardware_tests
  SOURCES ../harness.cpp cluster_test.cpp fault_test.cpp group_product.cpp product_test.cpp rules_test.cpp
    warp_product.cpp)
set(hardware_tests $<TARGET_FILE:hardware_tests>)
hone_add_test(hardware.faults hardware_tests --test-suite=faults)
# The kernels that are right run in the checker, through NVRTC, and on a GPU that has their instructions.
hone_add_test(hardware.interpreted env HONE_TEST_BACKEND=check:h100 ${hardware_tests} --test-suite=right)
hone_add_test(hardware.nvrtc env HONE_TEST_BACKEND=nvrtc ${hardware_tests} --test-suite=right)
hone_add_test(hardware.cuda env HONE_TEST_BACKEND=cuda ${hardware_tests} --test-suite=right)
set_tests_properties(hardware.cuda PROPERTIES LABELS "gpu;cuda")

add_executable(tensor_cores ${PROJECT_SOURCE_DIR}/examples/tensor_cores.cpp)
hone_own_target(tensor_cores)
target_compile_options(tensor_cores PRIVATE -O0)
target_link_libraries(tensor_cores PRIVATE hone::dsl)
set_target_properties(tensor_cores PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
hone_add_test(examples.tensor_cores tensor_cores)
