hone_add_layer(runtime compile cuda devices dynamic execute launch measure observe opencl source store verify)
target_link_libraries(hone_runtime PUBLIC hone::dsl
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenCL::OpenCL ${CMAKE_DL_LIBS})
# An installed tree can be moved, so a program learns its place when it is compiled.
target_compile_definitions(hone_runtime INTERFACE
  $<INSTALL_INTERFACE:HONE_INSTALL_PREFIX="$<INSTALL_PREFIX>">)

set(places
  HONE_DEFAULT_PREFIX="${CMAKE_INSTALL_PREFIX}"
  HONE_INSTALLED_CONFIGS="${CMAKE_INSTALL_DATADIR}/hone/tuned_configs"
  HONE_BUILT_CONFIGS="${PROJECT_SOURCE_DIR}/tuned_configs"
  HONE_INSTALLED_MPI="${CMAKE_INSTALL_LIBDIR}/hone/hone-mpi.so"
  HONE_BUILT_MPI="${PROJECT_BINARY_DIR}/bin/hone-mpi.so"
  HONE_INSTALLED_WORKER="${CMAKE_INSTALL_BINDIR}/hone-worker"
  HONE_BUILT_WORKER="${PROJECT_BINARY_DIR}/bin/hone-worker")
set_source_files_properties(store/paths.cpp PROPERTIES COMPILE_DEFINITIONS "${places}")
