hone_add_test_program(extras_tests
  SOURCES ../harness.cpp groups_test.cpp manual_test.cpp misuse_test.cpp numbers_test.cpp
    pairs_test.cpp views_test.cpp)
hone_add_backend_tests(extras extras_tests --test-suite-exclude=host,nvrtc)
hone_add_test(extras.host extras_tests --test-suite=host)
hone_add_test(extras.architectures extras_tests --test-suite=nvrtc)
foreach(backend IN ITEMS nvrtc check:h100 check:opencl-3.0)
  string(REPLACE "check:" "interpreted." name ${backend})
  hone_add_test(extras.${name} env HONE_TEST_BACKEND=${backend} $<TARGET_FILE:extras_tests>
    --test-suite-exclude=host,nvrtc)
endforeach()
