# The CMake package inside the Python package. It has the headers and hone_add_python_library.
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)

if(NOT TARGET hone::runtime)
  add_library(hone::runtime INTERFACE IMPORTED)
  target_include_directories(hone::runtime INTERFACE ${CMAKE_CURRENT_LIST_DIR}/../include)
  target_link_libraries(hone::runtime INTERFACE Boost::headers)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/python_library.cmake)
