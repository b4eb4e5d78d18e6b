find_package(doctest REQUIRED)

add_library(hone_test_support STATIC support/main.cpp)
hone_own_target(hone_test_support)
target_link_libraries(hone_test_support PUBLIC doctest::doctest hone::dsl fmt::fmt)
target_compile_definitions(hone_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Adds a doctest program. Test code is built without optimisation, which halves its build time.
function(hone_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  hone_own_target(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE hone_test_support ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# Adds a CTest test. Exit status 77 means that it lacks a GPU or data, and is reported as skipped.
function(hone_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

add_subdirectory(tuner/search)
