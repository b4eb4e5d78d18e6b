target_sources(hone_tuner PRIVATE)
target_link_libraries(hone_tuner PRIVATE
  $<BUILD_INTERFACE:Eigen3::Eigen> ZLIB::ZLIB ${HONE_NLOPT_LIBRARY})
target_include_directories(hone_tuner SYSTEM PRIVATE ${HONE_NLOPT_INCLUDE_DIR})
