include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)
find_dependency(fmt)
find_dependency(OpenCL)
find_dependency(Threads)
find_dependency(ZLIB)

include(${CMAKE_CURRENT_LIST_DIR}/hone-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
