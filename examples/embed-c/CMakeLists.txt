cmake_minimum_required(VERSION 3.22)
project(embed_c LANGUAGES C)

find_package(gramian 0.2 REQUIRED)

add_executable(embed-c main.c)
set_target_properties(embed-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(embed-c PRIVATE gramian::gramian)
