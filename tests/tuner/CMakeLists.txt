hone_add_test_program(tuner_tests SOURCES command_line_test.cpp tune_test.cpp
  LIBRARIES hone::tuner nlohmann_json::nlohmann_json)
hone_add_backend_tests(tuner tuner_tests --source-file=*/tune_test.cpp)
hone_add_backend_tests(command_line tuner_tests --source-file=*/command_line_test.cpp)

if(TARGET cuda_runtime)
  hone_add_test(examples.cuda_runtime cuda_runtime)
endif()

add_subdirectory(research)
add_subdirectory(search)
