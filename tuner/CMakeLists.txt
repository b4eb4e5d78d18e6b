# What both the tuner and its worker are built from.
add_library(hone_protocol OBJECT)
hone_add_folders(hone_protocol protocol)
set_target_properties(hone_protocol PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(hone_protocol PRIVATE hone::runtime)
target_compile_definitions(hone_protocol PRIVATE HONE_VERSION="${PROJECT_VERSION}")

hone_add_layer(tuner cli cli/commands cluster dynamic evaluate exchange journal online ranges research search t1 tuning)
target_sources(hone_tuner PRIVATE $<TARGET_OBJECTS:hone_protocol>)
target_link_libraries(hone_tuner PUBLIC hone::runtime
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:CLI11::CLI11>
          $<BUILD_INTERFACE:Eigen3::Eigen> ZLIB::ZLIB ${HONE_NLOPT_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(hone_tuner SYSTEM PRIVATE ${HONE_NLOPT_INCLUDE_DIR})
# CLI11 is slow to optimise. But not -O0: the linker takes this file's copies of std::string's
# members for the whole program.
set_source_files_properties(cli/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS HONE_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O1)
set_source_files_properties(cli/commands/doctor.cpp PROPERTIES
  COMPILE_DEFINITIONS HONE_VERSION="${PROJECT_VERSION}")
add_subdirectory(mpi)
add_subdirectory(research/page)

add_executable(hone_worker $<TARGET_OBJECTS:hone_protocol>)
hone_add_folders(hone_worker worker)
set_target_properties(hone_worker PROPERTIES OUTPUT_NAME hone-worker EXPORT_NAME worker)
target_link_libraries(hone_worker PRIVATE hone::runtime)
# Whatever links the tuner needs the worker when it runs.
add_dependencies(hone_tuner hone_worker)
