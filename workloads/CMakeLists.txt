hone_add_layer(workloads
  gemv/gemv.cpp
  gemv/kernel.cpp
  gemv/space.cpp
  stream/stream.cpp
  workloads.cpp)
target_link_libraries(hone_workloads PUBLIC hone::runtime
  PRIVATE Threads::Threads ZLIB::ZLIB ${HONE_GMP_LIBRARY})
target_include_directories(hone_workloads SYSTEM PRIVATE ${HONE_GMP_INCLUDE_DIR})
add_subdirectory(prp)
add_subdirectory(tsp)
add_subdirectory(ttm)

add_executable(hone_program main.cpp)
add_executable(hone::hone ALIAS hone_program)
hone_own_target(hone_program)
set_target_properties(hone_program PROPERTIES OUTPUT_NAME hone EXPORT_NAME hone)
target_link_libraries(hone_program PRIVATE hone::tuner hone::workloads)
