target_sources(hone_tuner PRIVATE
  exhaustive.cpp features.cpp first_point.cpp gaussian_process.cpp heuristic.cpp model_search.cpp
  point_table.cpp random.cpp search.cpp search_space.cpp strategies.cpp walk.cpp)
target_link_libraries(hone_tuner PRIVATE
  $<BUILD_INTERFACE:Eigen3::Eigen> ZLIB::ZLIB ${HONE_NLOPT_LIBRARY})
target_include_directories(hone_tuner SYSTEM PRIVATE ${HONE_NLOPT_INCLUDE_DIR})
