# The installed tree, the CMake package and the .deb.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hone)
install(TARGETS hone_program hone_worker EXPORT hone-targets)
if(TARGET hone_mpi)
  install(TARGETS hone_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/hone)
endif()
install(DIRECTORY tuned_configs DESTINATION ${CMAKE_INSTALL_DATADIR}/hone
  FILES_MATCHING PATTERN *.json)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE README.md TYPE DOC)
install(EXPORT hone-targets NAMESPACE hone:: DESTINATION ${package_folder})

# A program that was written against one release works with every later one.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/hone-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/hone-config.cmake cmake/embed.cmake ${PROJECT_BINARY_DIR}/python_library.cmake
  ${PROJECT_BINARY_DIR}/hone-config-version.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The hone maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
    "Generates CUDA and OpenCL kernels from C++, finds the fastest correct variant and launches it.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libboost-dev, libfmt-dev, libgmp-dev, libnlopt-cxx-dev, ocl-icd-opencl-dev, zlib1g-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  include(CPack)
endif()
