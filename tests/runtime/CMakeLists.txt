hone_add_test_program(runtime_tests
  SOURCES files_test.cpp launch_test.cpp lookup_test.cpp parsed_file_test.cpp process_test.cpp
    ranges_test.cpp sizes_test.cpp spy.cpp store_test.cpp
  LIBRARIES hone::workloads)
hone_add_backend_tests(runtime runtime_tests)
