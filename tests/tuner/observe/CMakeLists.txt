hone_add_test_program(observer_tests
  SOURCES commands_test.cpp fronts_test.cpp gpu_test.cpp meters_test.cpp precision_test.cpp
  LIBRARIES hone_test_console)

add_library(stand_in_nvml MODULE stand_in_nvml.cpp)
hone_own_target(stand_in_nvml)
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_in/nvml)
add_dependencies(observer_tests stand_in_nvml research_tool hone_program)

hone_add_test(observers.host observer_tests --test-suite-exclude=cupti,device,gpu)
hone_add_test(observers.cupti observer_tests --test-suite=cupti)
hone_add_backend_tests(observers observer_tests --test-suite=device)
hone_add_test(observers.gpu.cuda env HONE_TEST_BACKEND=cuda $<TARGET_FILE:observer_tests> --test-suite=gpu)
# Another process on the GPU would be counted too.
set_tests_properties(observers.gpu.cuda PROPERTIES LABELS "gpu;cuda" RUN_SERIAL ON)
