# The plugin runs inside clang, so it takes only headers from the folders that it USES.
function(shmemlab_plugin_folder folder)
  shmemlab_sources(sources ${PROJECT_SOURCE_DIR}/${folder})
  target_sources(shmemlab_plugin PRIVATE ${sources})
endfunction()
add_library(shmemlab_plugin MODULE)
shmemlab_plugin_folder(sim/plugin/gcn USES sim/abi)
shmemlab_plugin_folder(sim/plugin USES sim/plugin/gcn)
shmemlab_compile_by_folder(shmemlab_plugin)
set_target_properties(shmemlab_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin)
target_include_directories(shmemlab_plugin SYSTEM PRIVATE ${llvm_includedir})
target_compile_options(shmemlab_plugin PRIVATE -O1 -g0 -fno-rtti)
# GCC takes the allocation of LLVM's own objects for a mismatch, in some builds.
target_compile_options(shmemlab_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
if(SHMEMLAB_LLVM_VERSION GREATER 19)
  # LLVM 19 lacks some of the functions that replace the deprecated ones.
  target_compile_options(shmemlab_plugin PRIVATE -Wno-deprecated-declarations)
endif()
install(TARGETS shmemlab_plugin LIBRARY DESTINATION ${SHMEMLAB_PRIVATE_DIR})
