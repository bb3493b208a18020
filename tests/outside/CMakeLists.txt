# Another project, which knows spectrad only as it is installed.
cmake_minimum_required(VERSION 3.16)
project(outside LANGUAGES CXX)

find_package(spectrad 0.1 REQUIRED)
add_executable(compare compare.cpp)
target_link_libraries(compare PRIVATE spectrad::client spectrad::pipeline)
