hone_add_test_program(dsl_device_tests
  SOURCES harness.cpp arithmetic_test.cpp groups_test.cpp random_program_test.cpp statements_test.cpp
    random/barriers_test.cpp random/batch.cpp random/builder.cpp random/host.cpp
    random/index_test.cpp random/tracer.cpp random/types_test.cpp)
set(device_tests $<TARGET_FILE:dsl_device_tests>)
hone_add_backend_tests(dsl dsl_device_tests)
hone_add_test(dsl.khr_shuffles env HONE_TEST_SHUFFLES=khr ${device_tests} --source-file=*/groups_test.cpp)
set_tests_properties(dsl.khr_shuffles PROPERTIES LABELS opencl)
hone_add_test(dsl.nvrtc env HONE_TEST_BACKEND=nvrtc ${device_tests})
foreach(profile IN ITEMS h100 opencl-3.0)
  hone_add_test(dsl.interpreted.${profile} env HONE_TEST_BACKEND=check:${profile} ${device_tests})
endforeach()

hone_add_test_program(dsl_host_tests
  SOURCES harness.cpp ir_test.cpp misuse_test.cpp plan_test.cpp source_test.cpp)
hone_add_test(dsl.host dsl_host_tests --test-suite-exclude=locale)
# A locale with a decimal comma is made in the build folder, so that the system needs none.
hone_add_test(dsl.locale sh -c
  "mkdir -p locales && localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8 || exit 77
   LOCPATH=locales $<TARGET_FILE:dsl_host_tests> --test-suite=locale")

add_library(dsl_accepted OBJECT rejected.cpp)
hone_own_target(dsl_accepted)
target_compile_options(dsl_accepted PRIVATE -O0)
target_link_libraries(dsl_accepted PRIVATE hone::runtime)

function(hone_add_rejection macro message)
  hone_add_test(dsl.rejects.${macro} ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${macro}
    -I${PROJECT_SOURCE_DIR}/support/include -I${PROJECT_SOURCE_DIR}/dsl/include
    -I${PROJECT_SOURCE_DIR}/runtime/include
    ${CMAKE_CURRENT_SOURCE_DIR}/rejected.cpp)
  set_tests_properties(dsl.rejects.${macro} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${message}")
endfunction()

hone_add_rejection(HOST_IF "a device value is not known on the host")
hone_add_rejection(HOST_AND "a device value is not known on the host")
hone_add_rejection(WRITE_TO_INPUT "an input is read-only")
hone_add_rejection(DOUBLE_LITERAL "float and double do not mix")
hone_add_rejection(DOUBLE_VALUE "float and double do not mix")
hone_add_rejection(COPIED_VAR "deleted")
hone_add_rejection(WRONG_BUFFER_TYPE "no match")
hone_add_rejection(CONST_OUTPUT "(no match|discards qualifiers)")

add_subdirectory(check)
add_subdirectory(extras)
add_subdirectory(fences)
add_subdirectory(hardware)
