# The target gramian::gramian, static or shared as BUILD_SHARED_LIBS says.

find_package(Threads REQUIRED)

function(gramian_compile_as_library target)
  gramian_set_flags(${target})
  target_include_directories(${target} PRIVATE cpp/include cpp/src)
  set_target_properties(${target} PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
  # One "unique" symbol, such as a static in an inline function, would stop dlclose unloading.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS cpp/src/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "/kernel_set\\.cpp$")
add_library(gramian ${sources})
add_library(gramian::gramian ALIAS gramian)
gramian_compile_as_library(gramian)
# The standard headers are half of most files' compile time.
target_precompile_headers(gramian PRIVATE
  <algorithm> <atomic> <chrono> <cmath> <condition_variable> <functional> <map> <memory> <mutex>
  <numeric> <optional> <span> <stdexcept> <string> <thread> <variant> <vector>)
# A folder as one unit compiles much sooner, so its private names must not repeat.
set_target_properties(gramian PROPERTIES UNITY_BUILD ${GRAMIAN_UNITY} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_compile_features(gramian INTERFACE cxx_std_20)
target_include_directories(gramian INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gramian PRIVATE Threads::Threads)
set_source_files_properties(cpp/src/c_api/version.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS GRAMIAN_VERSION_TEXT="${PROJECT_VERSION}")

function(gramian_add_kernel_set isa)
  set(target gramian_${isa}_kernels)
  add_library(${target} OBJECT cpp/src/kernels/kernel_set.cpp)
  gramian_compile_as_library(${target})
  target_compile_definitions(${target} PRIVATE GRAMIAN_KERNEL_SET=${isa}_kernels)
  # Link-time optimisation could move one set's instructions into code that every CPU runs.
  target_compile_options(${target} PRIVATE ${ARGN} -fno-lto)
  set_target_properties(${target} PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION OFF CXX_VISIBILITY_PRESET hidden)
  target_sources(gramian PRIVATE $<TARGET_OBJECTS:${target}>)
  set(kernel_sets ${kernel_sets} ${isa} PARENT_SCOPE)
endfunction()

set(kernel_sets)
gramian_add_kernel_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  gramian_add_kernel_set(avx2 -mavx2 -mfma)
  gramian_add_kernel_set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
  target_compile_definitions(gramian PRIVATE GRAMIAN_X86_KERNELS)
endif()

if(BUILD_SHARED_LIBS)
  # Exports go by name, so the headers need no export macro.
  set_target_properties(gramian PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    CXX_VISIBILITY_PRESET default LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
    target_compile_options(gramian PRIVATE -fno-semantic-interposition)
    target_link_options(gramian PRIVATE
      LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
  endif()
else()
  # A shared library that swallows this one exports none of it.
  set_target_properties(gramian PROPERTIES CXX_VISIBILITY_PRESET hidden)
endif()

# What a C compiler's driver must be told to link, besides the static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES cxx_runtime)
if(NOT BUILD_SHARED_LIBS)
  list(TRANSFORM cxx_runtime REPLACE ".+" "$<$<LINK_LANGUAGE:C>:\\0>" OUTPUT_VARIABLE for_c)
  target_link_libraries(gramian INTERFACE ${for_c})
endif()
