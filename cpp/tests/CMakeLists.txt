# Each test_*.cpp is one ctest. They use only the public API, so they run against either library.

function(gramian_set_test_flags target)
  gramian_set_flags(${target})
  target_include_directories(${target} PRIVATE .)
  # Compiling the tests takes longer than running them.
  target_compile_options(${target} PRIVATE -O1)
endfunction()

function(gramian_add_tests program)
  add_executable(${program} ${ARGN})
  gramian_set_test_flags(${program})
  target_link_libraries(${program} PRIVATE test_framework Threads::Threads)
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "test_(.*)\\.cpp$" "\\1" name ${file})
    add_test(NAME ${name} COMMAND ${program} ${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT 1200)
  endforeach()
endfunction()

add_library(test_framework OBJECT support/check.cpp)
gramian_set_test_flags(test_framework)
add_library(test_support STATIC support/reference.cpp support/sample.cpp support/tour.cpp)
gramian_set_test_flags(test_support)
target_link_libraries(test_support PUBLIC gramian::gramian)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.cpp)
list(FILTER files EXCLUDE REGEX "failed_allocation|unloading|many_rows|fork")
gramian_add_tests(tests ${files})
target_link_libraries(tests PRIVATE test_support)
target_precompile_headers(tests PRIVATE <cmath> <thread> support/reference.hpp support/routes.hpp)

# This one replaces operator new, which would hide the sanitizers' checks of it from the rest.
gramian_add_tests(allocation_tests numeric/test_failed_allocation.cpp)
target_link_libraries(allocation_tests PRIVATE test_support)

add_library(gramian_plugin MODULE parallel/plugin.c)
gramian_set_flags(gramian_plugin)
set_target_properties(gramian_plugin PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(gramian_plugin PRIVATE -pedantic-errors -Wstrict-prototypes)
target_link_libraries(gramian_plugin PRIVATE gramian::gramian)
gramian_add_tests(unloading_tests parallel/test_unloading.cpp)
target_compile_definitions(unloading_tests PRIVATE GRAMIAN_PLUGIN="$<TARGET_FILE:gramian_plugin>")
add_dependencies(unloading_tests gramian_plugin)
target_link_libraries(unloading_tests PRIVATE ${CMAKE_DL_LIBS})

# Instrumented code has symbols of the sanitizers' making.
if(GRAMIAN_SANITIZE)
  return()
endif()

# Under a sanitizer or an emulator, one of these is too slow and the other may hang in its runtime.
if(NOT CMAKE_CROSSCOMPILING)
  gramian_add_tests(native_tests parallel/test_fork.cpp reduce/test_many_rows.cpp)
  target_link_libraries(native_tests PRIVATE test_support)
endif()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/cpp/src
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.cmake)
foreach(isa IN LISTS kernel_sets)
  add_test(NAME kernels/${isa}_symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa}
    -DOBJECT=$<TARGET_OBJECTS:gramian_${isa}_kernels>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/kernels/check_symbols.cmake)
endforeach()
if(BUILD_SHARED_LIBS)
  add_test(NAME exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:gramian>
    "-DOBJECTS=$<TARGET_OBJECTS:gramian>" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)
endif()
