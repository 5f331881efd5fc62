# Finds the LLVM that the emulator's plugin is built for. The mpi backend compiles its kernels with
# that plugin too, so without it only the hip backend is left.
#   SHMEMLAB_SIM_MISSING   why the emulator is left out; empty if it is built
#   SHMEMLAB_CLANG         the clang that loads the plugin
#   SHMEMLAB_LLVM_VERSION  its major version
#   llvm_includedir        its headers

set(SHMEMLAB_SIM_MISSING "")
if(SHMEMLAB_EMULATOR)
  # A plugin works only in the major version of clang that it was built for.
  find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config-22 llvm-config)
endif()
if(SHMEMLAB_EMULATOR AND LLVM_CONFIG)
  foreach(fact includedir bindir version)
    execute_process(COMMAND ${LLVM_CONFIG} --${fact} OUTPUT_VARIABLE llvm_${fact}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  string(REGEX MATCH ^[0-9]+ SHMEMLAB_LLVM_VERSION "${llvm_version}")
endif()

if(NOT SHMEMLAB_EMULATOR)
  set(SHMEMLAB_SIM_MISSING "it was built with SHMEMLAB_EMULATOR=OFF")
elseif(NOT EXISTS ${llvm_includedir}/llvm/Passes/PassBuilder.h OR NOT SHMEMLAB_LLVM_VERSION MATCHES "^(19|22)$")
  set(SHMEMLAB_SIM_MISSING "CMake found no LLVM 19 or 22 with its headers; tools/setup installs them")
  unset(LLVM_CONFIG CACHE) # The next run looks again.
else()
  find_program(SHMEMLAB_CLANG NAMES clang clang-${SHMEMLAB_LLVM_VERSION} PATHS ${llvm_bindir}
               NO_DEFAULT_PATH NO_CACHE REQUIRED)
  return()
endif()

if(SHMEMLAB_HIP_MISSING)
  message(FATAL_ERROR "No backend can be built.\n  sim and mpi: ${SHMEMLAB_SIM_MISSING}\n"
                      "  hip: ${SHMEMLAB_HIP_MISSING}")
endif()
message(NOTICE "The sim and mpi backends and the tests are left out: ${SHMEMLAB_SIM_MISSING}")
