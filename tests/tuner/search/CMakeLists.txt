hone_add_test_program(search_tests
  SOURCES model_test.cpp real_files_test.cpp recording_test.cpp search_space_test.cpp
    strategy_test.cpp
  LIBRARIES hone::tuner ZLIB::ZLIB)
hone_add_test(search search_tests --test-suite-exclude=memory,real_files)
hone_add_test(search.memory search_tests --test-suite=memory)
hone_add_test(search_real_files search_tests --test-suite=real_files)
