# Builds stand_in/<folder>/<name>, a library that stands in for one of NVIDIA's.
function(hone_add_stand_in folder source name version)
  add_library(stand_in_${folder} MODULE stand_in/${source}.cpp)
  hone_own_target(stand_in_${folder})
  target_compile_options(stand_in_${folder} PRIVATE -O0)
  target_compile_definitions(stand_in_${folder} PRIVATE ${ARGN})
  target_link_options(stand_in_${folder} PRIVATE -Wl,-soname,lib${name}.so.${version})
  set_target_properties(stand_in_${folder} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_in/${folder}/lib)
  add_dependencies(machine_tests stand_in_${folder})
endfunction()

hone_add_test_program(machine_tests
  SOURCES cores_test.cpp doctor_test.cpp nvidia_test.cpp other_gpus_test.cpp
  LIBRARIES hone_test_console hone::workloads)
hone_add_stand_in(driver cuda cuda 1)
hone_add_stand_in(old_driver cuda cuda 1 STAND_IN_IS_OLD)
hone_add_stand_in(nvrtc12 nvrtc nvrtc 12 STAND_IN_MAJOR=12)
hone_add_stand_in(nvrtc13 nvrtc nvrtc 13 STAND_IN_MAJOR=13)

add_executable(tune_then_launch tune_then_launch.cpp)
hone_own_target(tune_then_launch)
target_compile_options(tune_then_launch PRIVATE -O0)
target_link_libraries(tune_then_launch PRIVATE hone::tuner)
set_target_properties(tune_then_launch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(machine_tests tune_then_launch)
add_dependencies(tuner_tests tune_then_launch)

hone_add_test(machines.host machine_tests --test-suite-exclude=doctor,nvidia,profiles_*)
hone_add_test(machines.nvidia machine_tests --test-suite=nvidia)
hone_add_test(machines.profiles.check machine_tests --test-suite=profiles_check)
hone_add_test(machines.profiles.clang machine_tests --test-suite=profiles_clang)
hone_add_backend_tests(machines.doctor machine_tests --test-suite=doctor)
