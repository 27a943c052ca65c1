cmake_minimum_required(VERSION 3.20)
project(gramian VERSION 0.1.0 LANGUAGES CXX)

option(GRAMIAN_WERROR "Treat compiler warnings as errors" OFF)
option(GRAMIAN_TESTS "Build the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(Threads REQUIRED)

function(gramian_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Contracting a * b + c would break the compensated sums. The kernels ask for FMA by name.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-math-errno -fno-trapping-math
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${GRAMIAN_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS cpp/src/*/*.cpp)
list(FILTER sources EXCLUDE REGEX kernel_set)
add_library(gramian STATIC ${sources})
add_library(gramian::gramian ALIAS gramian)
gramian_configure(gramian)
target_include_directories(gramian PUBLIC cpp/include PRIVATE cpp/src)
target_link_libraries(gramian PUBLIC Threads::Threads)

function(gramian_add_kernel_set isa)
  set(target gramian_${isa}_kernels)
  add_library(${target} OBJECT cpp/src/kernels/kernel_set.cpp)
  gramian_configure(${target})
  target_include_directories(${target} PRIVATE cpp/include cpp/src)
  target_compile_definitions(${target} PRIVATE GRAMIAN_KERNEL_SET=${isa}_kernels)
  target_compile_options(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(gramian PRIVATE $<TARGET_OBJECTS:${target}>)
  set(kernel_sets ${kernel_sets} ${isa} PARENT_SCOPE)
endfunction()

gramian_add_kernel_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  gramian_add_kernel_set(avx2 -mavx2 -mfma)
  gramian_add_kernel_set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
  target_compile_definitions(gramian PRIVATE GRAMIAN_X86_KERNELS)
endif()

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  gramian_configure(_core)
  set_target_properties(gramian PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(_core PRIVATE gramian::gramian)
  install(TARGETS _core DESTINATION gramian)
endif()

if(GRAMIAN_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
endif()
