hone_add_layer(tuner)
target_link_libraries(hone_tuner PUBLIC hone::dsl
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads)
add_subdirectory(search)
