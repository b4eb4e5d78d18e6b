# HONE_HEADERS is a name that changes with any public header.
file(GLOB_RECURSE headers support/include/* dsl/include/* runtime/include/* tuner/include/*
  workloads/include/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(digest "")
foreach(header IN LISTS headers)
  file(MD5 ${header} own)
  string(MD5 digest "${digest}${own}")
endforeach()
set(HONE_HEADERS hone_headers_${digest})

configure_file(cmake/python_library.cmake.in python_library.cmake @ONLY)
include(${PROJECT_BINARY_DIR}/python_library.cmake)
