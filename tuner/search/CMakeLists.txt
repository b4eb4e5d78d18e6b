set(sources
  annealing.cpp exhaustive.cpp features.cpp first_point.cpp gaussian_process.cpp genetic.cpp
  heuristic.cpp json_text.cpp local_search.cpp model_search.cpp nearest.cpp nlopt_search.cpp opening.cpp
  point_table.cpp random.cpp read_recording.cpp recording.cpp replay.cpp search.cpp
  search_space.cpp snap.cpp strategies.cpp transfer.cpp walk.cpp)
hone_add_to_layer(tuner ${sources})
target_link_libraries(hone_tuner PRIVATE
  $<BUILD_INTERFACE:Eigen3::Eigen> ZLIB::ZLIB ${HONE_NLOPT_LIBRARY})
target_include_directories(hone_tuner SYSTEM PRIVATE ${HONE_NLOPT_INCLUDE_DIR})
# It includes the DSL, whose Index would clash with Eigen's in the others.
set_source_files_properties(random.cpp TARGET_DIRECTORY hone_tuner PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
