hone_add_test_program(search_tests
  SOURCES clock_test.cpp model_test.cpp real_files_test.cpp recording_test.cpp
    search_space_test.cpp strategy_test.cpp tight_space_test.cpp
  LIBRARIES hone::tuner ZLIB::ZLIB)
# A sanitizer holds on to much memory of its own.
if(CMAKE_CXX_FLAGS MATCHES fsanitize)
  set(unmeasurable ,memory)
endif()
hone_add_test(search search_tests --test-suite-exclude=real_files${unmeasurable})
hone_add_test(search_real_files search_tests --test-suite=real_files)
