cmake_minimum_required(VERSION 3.22)
project(embed_cpp LANGUAGES CXX)

find_package(gramian 0.2 REQUIRED)

add_executable(embed-cpp main.cpp)
target_link_libraries(embed-cpp PRIVATE gramian::gramian)
