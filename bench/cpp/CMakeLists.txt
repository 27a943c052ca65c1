cmake_minimum_required(VERSION 3.22)
project(gramian_bench LANGUAGES CXX)

# gramian is built as it ships, for any CPU. Only the peers get -march=native.
add_subdirectory(../.. gramian)

# Both peers come from PyPI. A distribution's OpenBLAS may be too old to recognise the CPU.
set(SITE_PACKAGES "" CACHE PATH "Where pip put cmeel-eigen and scipy-openblas32")
find_path(EIGEN_HEADERS Eigen/Dense REQUIRED NO_DEFAULT_PATH
  PATHS ${SITE_PACKAGES}/cmeel.prefix/include/eigen3)
find_library(OPENBLAS scipy_openblas REQUIRED NO_DEFAULT_PATH
  PATHS ${SITE_PACKAGES}/scipy_openblas32/lib)
find_package(OpenMP REQUIRED)

add_library(peers OBJECT eigen.cpp openblas.cpp)
target_compile_features(peers PRIVATE cxx_std_20)
target_compile_options(peers PRIVATE -march=native)
target_include_directories(peers SYSTEM PRIVATE
  ${EIGEN_HEADERS} ${SITE_PACKAGES}/scipy_openblas32/include)
target_link_libraries(peers PUBLIC ${OPENBLAS} OpenMP::OpenMP_CXX)

add_executable(races races.cpp)
target_link_libraries(races PRIVATE peers gramian::gramian)
