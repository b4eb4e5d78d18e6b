# A user's project. tests/package/run.sh copies it, with the row_sums example, out of the checkout.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(HONE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(hone GIT_REPOSITORY ${HONE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(hone)
else()
  find_package(hone 0.1 REQUIRED)
endif()

add_executable(tool row_sums_tool.cpp)
target_link_libraries(tool PRIVATE hone::tuner)

add_executable(app row_sums_app.cpp)
target_link_libraries(app PRIVATE hone::runtime)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/tuned_configs)
  hone_embed(app CONFIGS tuned_configs TOOL tool)
endif()
