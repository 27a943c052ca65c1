# A kernel set's object may define one external symbol, its table. Any other, such as a weak copy of
# an inline function, might be chosen by the linker and run on a CPU that lacks its instructions.

execute_process(COMMAND ${NM} --extern-only --defined-only ${OBJECT}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
# Unoptimised code has this pointer to the exception runtime, which is data.
string(REGEX REPLACE "[0-9a-f]+ V DW.ref.__gxx_personality_v0\n" "" symbols "${symbols}")
if(NOT symbols MATCHES "^[0-9a-f]+ [DRS] _+ZN7gramian6detail[0-9]+${ISA}_kernelsE\n$")
  message(FATAL_ERROR "The ${ISA} kernels must define only their table, but define:\n${symbols}")
endif()
