# hone_embed(<target> CONFIGS <folder> [CUDA_ARCHITECTURES <80 90 ...>] [TOOL <program target>])
#
# Builds a folder of tuned configs into a program or a shared library. For each named architecture
# it builds in the compiled kernels too, which takes NVRTC but no GPU. TOOL is a program that hands
# the workloads to hone::command_line(); by default it is `hone`, which knows the built-in ones.
function(hone_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONFIGS;TOOL" "CUDA_ARCHITECTURES")
  if(NOT arg_CONFIGS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "usage: hone_embed(<target> CONFIGS <folder> [CUDA_ARCHITECTURES <number>...] [TOOL <target>])")
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    message(FATAL_ERROR "hone_embed: a linker would drop the data from the static library "
      "${target}; embed it in the program or the shared library")
  endif()
  if(NOT arg_TOOL)
    set(arg_TOOL hone::hone)
  endif()
  if(arg_CUDA_ARCHITECTURES)
    list(JOIN arg_CUDA_ARCHITECTURES "," architectures)
    set(kernels --architectures ${architectures})
  endif()

  get_filename_component(folder "${arg_CONFIGS}" ABSOLUTE)
  file(GLOB files CONFIGURE_DEPENDS "${folder}/*/*.json")
  # The list is in the name, so that the source is made again when a file is removed.
  string(MD5 key "${folder};${files};${arg_TOOL}")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded_${key}.cpp")
  add_custom_command(OUTPUT "${source}"
    COMMAND $<TARGET_FILE:${arg_TOOL}> embed --configs "${folder}" --output "${source}" ${kernels}
    DEPENDS $<TARGET_FILE:${arg_TOOL}> ${files}
    COMMENT "Embedding ${arg_CONFIGS} in ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
endfunction()
