hone_add_test_program(prp_tests
  SOURCES checkpoint_test.cpp recovery_test.cpp residue_test.cpp sizing_test.cpp
  LIBRARIES hone::workloads hone::tuner ${HONE_GMP_LIBRARY})
target_sources(prp_tests PRIVATE ../../runtime/spy.cpp)
target_include_directories(prp_tests SYSTEM PRIVATE ${HONE_GMP_INCLUDE_DIR})
add_dependencies(prp_tests hone_program)
hone_add_backend_tests(prp prp_tests --test-suite-exclude=host,nvrtc,real_files,wide_carries)
hone_add_backend_tests(prp.wide_carries prp_tests --test-suite=wide_carries)
hone_add_backend_tests(prp.real_files prp_tests --test-suite=real_files)
hone_add_test(prp.host prp_tests --test-suite=host)
hone_add_test(prp.nvrtc prp_tests --test-suite=nvrtc)
