add_executable(research_tool tool.cpp)
hone_own_target(research_tool)
target_compile_options(research_tool PRIVATE -O1)
target_link_libraries(research_tool PRIVATE hone::tuner)
set_target_properties(research_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

hone_add_test_program(research_tests
  SOURCES bench_test.cpp browser.cpp commands_test.cpp history_test.cpp report_test.cpp why_test.cpp
  LIBRARIES hone_test_console)
add_dependencies(research_tests research_tool hone_program)
hone_add_test(research research_tests --test-suite-exclude=browser,real_files,nvrtc)
foreach(suite IN ITEMS browser real_files nvrtc)
  hone_add_test(research.${suite} research_tests --test-suite=${suite})
endforeach()
