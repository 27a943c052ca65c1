# How this project's own targets are compiled. None of it reaches a target that links to them.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "gramian's kernels need the vector extensions of GCC or Clang")
endif()

function(gramian_set_flags target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
    POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE
    # Reordering sums or contracting a * b + c would break the compensated arithmetic, so a parent
    # project's -ffast-math is undone. The kernels ask for FMA by name.
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
    # A parent project with no build type would otherwise get unoptimised kernels.
    $<$<CONFIG:>:-O3>
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${GRAMIAN_WERROR}>:-Werror>)
  # Linking with -ffast-math adds start-up code that sets flush-to-zero for the whole program.
  target_link_options(${target} PRIVATE -fno-fast-math)
  if(GRAMIAN_SANITIZE)
    # Instrumenting the kernels takes several times as long if they are unrolled.
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS GRAMIAN_UNROLL=)
    target_compile_options(${target} PRIVATE
      -fsanitize=${GRAMIAN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${GRAMIAN_SANITIZE})
  endif()
endfunction()
