# Finds the LLVM that the emulator's plugin is built for. The mpi backend compiles its kernels with
# that plugin too, so without it only the hip backend is left.
#   SHMEMLAB_SIM_MISSING   why the emulator is left out; empty if it is built
#   SHMEMLAB_CLANG         the clang that loads the plugin
#   llvm_includedir        its headers

set(SHMEMLAB_SIM_MISSING "")
if(SHMEMLAB_EMULATOR)
  # A plugin works only in the major version of clang that it was built for.
  find_program(LLVM_CONFIG llvm-config-19)
endif()
if(SHMEMLAB_EMULATOR AND LLVM_CONFIG)
  foreach(folder includedir bindir)
    execute_process(COMMAND ${LLVM_CONFIG} --${folder} OUTPUT_VARIABLE llvm_${folder}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endif()

if(NOT SHMEMLAB_EMULATOR)
  set(SHMEMLAB_SIM_MISSING "it was built with SHMEMLAB_EMULATOR=OFF")
elseif(NOT EXISTS ${llvm_includedir}/llvm/Passes/PassPlugin.h)
  set(SHMEMLAB_SIM_MISSING "CMake found no llvm-config-19 with LLVM's headers; tools/setup installs them")
else()
  find_program(SHMEMLAB_CLANG NAMES clang clang-19 HINTS ${llvm_bindir} REQUIRED)
  return()
endif()

if(SHMEMLAB_HIP_MISSING)
  message(FATAL_ERROR "No backend can be built.\n  sim and mpi: ${SHMEMLAB_SIM_MISSING}\n"
                      "  hip: ${SHMEMLAB_HIP_MISSING}")
endif()
message(NOTICE "The sim and mpi backends and the tests are left out: ${SHMEMLAB_SIM_MISSING}")
