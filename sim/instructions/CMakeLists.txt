# The card's instructions, as bitcode from which the plugin takes what a source uses. It is compiled
# as tools/driver/hip.cpp compiles device code, and left as it is written.
shmemlab_folder(sim/instructions HEADERS USES sim/abi)

file(GLOB sources CONFIGURE_DEPENDS *.hip)
list(TRANSFORM sources PREPEND "--include=" OUTPUT_VARIABLE includes)
set(bitcode ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/instructions.bc)
execute_process(COMMAND ${SHMEMLAB_CLANG} -dumpmachine OUTPUT_VARIABLE triple
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(front_end -fcuda-is-device -aux-triple ${triple} -fgpu-rdc -disable-llvm-passes
              -disable-lifetime-markers -no-enable-noundef-analysis)
list(TRANSFORM front_end PREPEND -Xclang=)
add_custom_command(
  OUTPUT ${bitcode}
  COMMAND ${SHMEMLAB_CLANG} -x hip -std=c++20 -O1 -fPIC --cuda-host-only -nogpuinc -nogpulib
          ${front_end} -fno-discard-value-names
          -fno-strict-aliasing -fno-stack-protector -ffp-contract=off -fno-math-errno
          -Wall -Wextra -Wno-psabi $<$<BOOL:${SHMEMLAB_WERROR}>:-Werror> -DSHMEMLAB_LEAN_HEADERS
          -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/sim/include --system-header-prefix=hip/
          --system-header-prefix=shmemlab/ --include=shmemlab/hip_prelude.h ${includes}
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -MD -MF instructions.d -c -emit-llvm /dev/null -o ${bitcode}
  DEPENDS ${sources}
  DEPFILE instructions.d
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(shmemlab_instructions ALL DEPENDS ${bitcode})
add_dependencies(shmemlab_plugin shmemlab_instructions)
install(FILES ${bitcode} DESTINATION ${SHMEMLAB_PRIVATE_DIR})
