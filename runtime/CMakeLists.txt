hone_add_layer(runtime
  devices/buffer.cpp
  devices/cuda_context.cpp
  devices/cuda_driver.cpp
  devices/cuda_module.cpp
  devices/device.cpp
  devices/nvrtc.cpp
  devices/opencl_api.cpp
  devices/opencl_context.cpp
  devices/opencl_module.cpp
  devices/opencl_signature.cpp
  execute/device_lock.cpp
  execute/executable.cpp
  execute/host_data.cpp
  execute/kernels.cpp
  execute/timer.cpp
  execute/verify.cpp
  launch/arguments.cpp
  launch/binder.cpp
  launch/binding.cpp
  launch/chooser.cpp
  launch/lookup.cpp
  launch/neighbours.cpp
  source/includes.cpp
  source/program_text.cpp
  source/signature.cpp
  source/source.cpp
  store/binary_cache.cpp
  store/catalog.cpp
  store/embedded.cpp
  store/files.cpp
  store/json.cpp
  store/paths.cpp
  store/problem_file.cpp
  store/tuned_file.cpp)
target_link_libraries(hone_runtime PUBLIC hone::dsl
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenCL::OpenCL Threads::Threads
          ${CMAKE_DL_LIBS})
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
