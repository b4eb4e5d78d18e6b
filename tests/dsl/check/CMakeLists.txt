hone_add_test_program(check_tests
  SOURCES built_in_test.cpp check_test.cpp oclgrind_test.cpp planted.cpp planted_test.cpp
  LIBRARIES hone::workloads)
hone_add_test(check check_tests --test-suite-exclude=built_in,oclgrind*)
hone_add_test(check.built_in check_tests --test-suite=built_in)
hone_add_test(check.oclgrind check_tests --test-suite=oclgrind)
