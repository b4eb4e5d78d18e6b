hone_add_layer(dsl
  describe/settings.cpp
  describe/space.cpp)
target_link_libraries(hone_dsl PUBLIC Boost::headers PRIVATE Threads::Threads)
target_include_directories(hone_dsl SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR})
