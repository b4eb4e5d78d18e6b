# Settings that all of hone's own targets share.

# Turns on the project's warnings and lets the target include private headers from the root.
function(hone_own_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers
    # g++ 12 reports overlapping copies inside std::string that cannot happen.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # In a unity build, g++ takes every source file for a header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
    # clang reports a deprecated call that libstdc++ 12 makes inside std::stable_sort.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>
    $<$<BOOL:${HONE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Compiles the sources of each folder as one unit. Most of a file's time goes to the headers that
# its neighbours include too, so this makes a clean build, and the linter, several times faster.
function(hone_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HONE_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    get_filename_component(folder ${source} DIRECTORY)
    string(MAKE_C_IDENTIFIER "all_${folder}" group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes a target of hone's own from every source in these folders.
function(hone_add_folders target)
  hone_own_target(${target})
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  hone_compile_by_folder(${target} ${sources})
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads)
endfunction()

# Adds the library hone::<layer> from these folders, with its public headers in include/.
function(hone_add_layer layer)
  add_library(hone_${layer} STATIC)
  add_library(hone::${layer} ALIAS hone_${layer})
  hone_add_folders(hone_${layer} ${ARGN})
  set_target_properties(hone_${layer} PROPERTIES EXPORT_NAME ${layer} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(hone_${layer} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(HONE_INSTALL)
    install(TARGETS hone_${layer} EXPORT hone-targets)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()
