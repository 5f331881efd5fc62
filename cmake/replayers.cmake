# The programs that `shmemlab replay` starts, one for each backend.
set(replayer_source ${PROJECT_SOURCE_DIR}/src/replay/replayer.c)

function(shmemlab_add_replayer backend)
  add_executable(replay-${backend} ${ARGN})
  target_link_libraries(replay-${backend} PRIVATE shmemlab_${backend} shmemlab_checks)
  set_target_properties(
    replay-${backend} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
                                 INSTALL_RPATH $ORIGIN)
  add_dependencies(shmemlab replay-${backend})
  install(TARGETS replay-${backend} RUNTIME DESTINATION ${SHMEMLAB_PRIVATE_DIR})
endfunction()

if(TARGET shmemlab_sim)
  shmemlab_add_replayer(sim ${replayer_source} $<TARGET_OBJECTS:shmemlab_program>
                        $<TARGET_OBJECTS:shmemlab_first> $<TARGET_OBJECTS:shmemlab_last>)
  target_link_options(replay-sim PRIVATE LINKER:--wrap=main)
endif()

if(TARGET shmemlab_mpi)
  shmemlab_add_replayer(mpi ${replayer_source})
endif()

# Only the driver knows how to link the GPU's code.
if(TARGET shmemlab_hip)
  set(replayer ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/replay-hip)
  add_custom_command(
    OUTPUT ${replayer} VERBATIM COMMAND shmemlab-cc --backend=hip ${replayer_source} -o ${replayer}
    DEPENDS ${replayer_source} shmemlab-cc shmemlab_hip libshmemlab_device
            ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libshmemlab_device.a)
  add_custom_target(shmemlab_hip_replayer ALL DEPENDS ${replayer})
  install(PROGRAMS ${replayer} DESTINATION ${SHMEMLAB_PRIVATE_DIR})
  install(CODE "file(RPATH_CHANGE
                     FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${SHMEMLAB_PRIVATE_DIR}/replay-hip\"
                     OLD_RPATH \"${CMAKE_LIBRARY_OUTPUT_DIRECTORY}\" NEW_RPATH \"\\$ORIGIN\")")
endif()
