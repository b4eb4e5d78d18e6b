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
    $<$<BOOL:${HONE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Adds the library hone::<layer>, with its public headers in the current folder's include/.
function(hone_add_layer layer)
  add_library(hone_${layer} STATIC ${ARGN})
  add_library(hone::${layer} ALIAS hone_${layer})
  hone_own_target(hone_${layer})
  set_target_properties(hone_${layer} PROPERTIES EXPORT_NAME ${layer} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(hone_${layer} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(hone_${layer} PRIVATE fmt::fmt)
endfunction()
