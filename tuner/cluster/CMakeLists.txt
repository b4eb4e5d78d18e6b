hone_add_to_layer(tuner crew.cpp fleet.cpp follower.cpp own_devices.cpp post.cpp team.cpp transport.cpp)
target_link_libraries(hone_tuner PRIVATE ${CMAKE_DL_LIBS})

# MPI is reached through a library of its own, which is loaded only under a launcher.
if(HONE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX QUIET)
endif()
if(NOT HONE_MPI OR NOT MPI_CXX_FOUND)
  message(STATUS "No MPI: hone will tune on the devices of one machine, and in shards")
  return()
endif()
add_library(hone_mpi MODULE mpi_transport.cpp)
hone_own_target(hone_mpi)
target_link_libraries(hone_mpi PRIVATE MPI::MPI_CXX)
set_target_properties(hone_mpi PROPERTIES PREFIX "" OUTPUT_NAME hone-mpi
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(hone_tuner hone_mpi)
