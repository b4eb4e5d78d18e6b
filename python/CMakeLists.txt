execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS)
hone_add_folders(_core native)
set_source_files_properties(native/headers.cpp PROPERTIES
  COMPILE_DEFINITIONS HONE_HEADERS=${HONE_HEADERS})
# A user's library may need any part of hone.
target_link_libraries(_core PRIVATE hone::tuner hone::workloads)
set_target_properties(_core PROPERTIES LINK_LIBRARY_OVERRIDE
  "WHOLE_ARCHIVE,hone_support,hone_dsl,hone_runtime,hone_workloads")
target_link_options(_core PRIVATE LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# The component `python` is what a wheel has in hone/, besides the Python source.
set(python COMPONENT python EXCLUDE_FROM_ALL)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
if(SKBUILD)
  set_target_properties(hone_program hone_worker PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
endif()
install(TARGETS _core hone_program hone_worker RUNTIME_DEPENDENCY_SET libraries
  LIBRARY DESTINATION . ${python} RUNTIME DESTINATION bin ${python})
# Every Linux has the C and C++ run times and zlib.
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib ${python}
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|gcc_s|m|pthread|rt|stdc[+][+]|z)[.]so")
install(DIRECTORY ../tuned_configs DESTINATION share/hone ${python} FILES_MATCHING PATTERN *.json)
install(DIRECTORY ../support/include/ ../dsl/include/ ../runtime/include/ ../workloads/include/
  DESTINATION include ${python})
install(FILES hone-config.cmake ${PROJECT_BINARY_DIR}/python_library.cmake
  DESTINATION cmake ${python})
