hone_add_test_program(check_tests
  SOURCES built_in_test.cpp check_test.cpp oclgrind_test.cpp planted.cpp planted_test.cpp
  LIBRARIES hone::workloads)
hone_add_test(check check_tests --test-suite-exclude=built_in,oclgrind*)
hone_add_test(check.built_in check_tests --test-suite=built_in)
hone_add_test(check.oclgrind check_tests --test-suite=oclgrind)

# It links the first layer alone.
add_executable(row_sums_check ${PROJECT_SOURCE_DIR}/examples/row_sums_check.cpp)
hone_own_target(row_sums_check)
target_compile_options(row_sums_check PRIVATE -O0)
target_link_libraries(row_sums_check PRIVATE hone::dsl)
set_target_properties(row_sums_check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
hone_add_test(examples.row_sums_check row_sums_check)
