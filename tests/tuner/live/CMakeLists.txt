hone_add_test_program(live_tests
  SOURCES capture_test.cpp online_test.cpp ../../runtime/spy.cpp
  LIBRARIES hone_test_console)

add_executable(ends_while_tuned ends_while_tuned.cpp)
hone_own_target(ends_while_tuned)
target_compile_options(ends_while_tuned PRIVATE -O0)
target_link_libraries(ends_while_tuned PRIVATE hone::tuner)
set_target_properties(ends_while_tuned PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(live_tests ends_while_tuned hone_program)

foreach(name IN ITEMS capture online)
  hone_add_backend_tests(live.${name} live_tests --test-suite=${name})
endforeach()
