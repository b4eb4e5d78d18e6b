find_package(doctest REQUIRED)

add_library(hone_test_support STATIC support/fixtures.cpp support/main.cpp)
hone_own_target(hone_test_support)
target_link_libraries(hone_test_support PUBLIC doctest::doctest hone::runtime fmt::fmt)
target_compile_options(hone_test_support PRIVATE -O0)
target_compile_definitions(hone_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  HONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HONE_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Adds a doctest program. Test code is built without optimisation, which halves its build time.
function(hone_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  hone_own_target(${name})
  hone_compile_by_folder(${name} ${arg_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE hone_test_support ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

set(needs_gpu ${CMAKE_CURRENT_SOURCE_DIR}/support/needs-gpu.sh)

# Adds a CTest test. Exit status 77 means that it lacks a GPU or data, and is reported as skipped.
function(hone_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200 ENVIRONMENT
    "HONE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/hone;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl")
endfunction()

# Adds <name>.opencl and <name>.cuda, which run a program on the best device of each back end.
# scripts/test-gpu.sh finds them by their label.
function(hone_add_backend_tests name program)
  foreach(backend IN ITEMS opencl cuda)
    # Not `cmake -E env`: the machine that runs the test may have CMake in another place.
    hone_add_test(${name}.${backend} env HONE_TEST_BACKEND=${backend} $<TARGET_FILE:${program}> ${ARGN})
    set_tests_properties(${name}.${backend} PROPERTIES LABELS "gpu;${backend}")
  endforeach()
endfunction()

add_subdirectory(dsl)
add_subdirectory(fuzz)
add_subdirectory(runtime)
add_subdirectory(tiles)
add_subdirectory(tuner)
add_subdirectory(workloads)
add_subdirectory(machines)

if(TARGET cuda_runtime)
  hone_add_test(examples.cuda_runtime ${needs_gpu} $<TARGET_FILE:cuda_runtime>)
  set_tests_properties(examples.cuda_runtime PROPERTIES LABELS "gpu;cuda")
endif()

set(folders ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
hone_add_test(layers python3 ${CMAKE_CURRENT_SOURCE_DIR}/layers.py ${PROJECT_SOURCE_DIR})
hone_add_test(docs ${CMAKE_CURRENT_SOURCE_DIR}/docs.sh ${folders})
hone_add_test(require_gpu ${CMAKE_CURRENT_SOURCE_DIR}/support/require-gpu-test.sh ${folders})
hone_add_test(shipped_configs ${needs_gpu} ${CMAKE_CURRENT_SOURCE_DIR}/package/shipped.sh ${folders})
hone_add_test(released ${CMAKE_CURRENT_SOURCE_DIR}/package/compatibility/run.sh ${folders})
hone_add_test(packages ${CMAKE_CURRENT_SOURCE_DIR}/package/run.sh ${folders})
if(HONE_PYTHON)
  hone_add_test(python ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${folders} ${Python_EXECUTABLE}
    -DHONE_WARNINGS_AS_ERRORS=${HONE_WARNINGS_AS_ERRORS}
    -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
  set_tests_properties(python PROPERTIES COST 900)
endif()
# The longest test starts first.
set_tests_properties(packages PROPERTIES COST 1000)
