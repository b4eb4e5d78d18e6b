add_library(hone_test_console STATIC console.cpp)
hone_own_target(hone_test_console)
target_compile_options(hone_test_console PRIVATE -O0)
target_link_libraries(hone_test_console PUBLIC hone_test_support hone::tuner nlohmann_json::nlohmann_json)

hone_add_test_program(tuner_tests
  SOURCES cluster_test.cpp command_line_test.cpp device_lock_test.cpp drift_test.cpp
          exchange_test.cpp expression_test.cpp interruption_test.cpp race_test.cpp source_test.cpp
          t1_file_test.cpp t1_tune_test.cpp timeout_test.cpp tune_test.cpp winner_test.cpp
          outputs_test.cpp cuda_headers_test.cpp t1_meaning_test.cpp
          finalist_test.cpp limits_test.cpp planted_faults_test.cpp reference_test.cpp
          range_commands_test.cpp range_test.cpp metrics_test.cpp dynamic_test.cpp
  LIBRARIES hone_test_console)
foreach(name IN ITEMS tune winner interruption source t1_meaning t1_tune command_line finalist
                      planted_faults range_commands reference dynamic)
  hone_add_backend_tests(tuner.${name} tuner_tests --source-file=*/${name}_test.cpp
    --test-suite-exclude=cpu,cuda,front_guard,memory,nvrtc)
endforeach()
foreach(name IN ITEMS cluster device_lock drift exchange expression limits metrics outputs race range
                      t1_file timeout)
  hone_add_test(tuner.${name} tuner_tests --source-file=*/${name}_test.cpp --test-suite-exclude=cpu,data)
endforeach()
# The tests that need PoCL, the field's own files, and NVRTC.
foreach(suite IN ITEMS cpu data nvrtc)
  hone_add_test(tuner.${suite} tuner_tests --test-suite=${suite})
endforeach()
hone_add_backend_tests(tuner.memory tuner_tests --test-suite=memory)
# The tests that only some devices can run.
hone_add_backend_tests(tuner.front_guard tuner_tests --test-suite=front_guard)
hone_add_test(tuner.same_binary.cuda env HONE_TEST_BACKEND=cuda $<TARGET_FILE:tuner_tests> --test-suite=cuda)
set_tests_properties(tuner.same_binary.cuda PROPERTIES LABELS "gpu;cuda")
hone_add_test(tuner.slurm ${CMAKE_CURRENT_SOURCE_DIR}/slurm.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

add_subdirectory(live)
add_subdirectory(observe)
add_subdirectory(research)
add_subdirectory(search)
