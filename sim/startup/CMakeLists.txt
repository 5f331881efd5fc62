# The objects that the drivers link around the user's own.
foreach(name first last program)
  set(object ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name}.o)
  add_library(shmemlab_${name} OBJECT ${name}.c)
  # Their sections must keep their plain names and places, whatever flags the build has.
  target_compile_options(shmemlab_${name} PRIVATE -fno-data-sections -fno-lto -fno-sanitize=all)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:shmemlab_${name}> ${object}
    DEPENDS shmemlab_${name} $<TARGET_OBJECTS:shmemlab_${name}>)
  list(APPEND objects ${object})
endforeach()
add_custom_target(shmemlab_startup ALL DEPENDS ${objects})
install(FILES ${objects} DESTINATION ${SHMEMLAB_PRIVATE_DIR})

# For a link by another compiler; see share/shmemlab.pc.in.
add_library(shmemlab_main STATIC $<TARGET_OBJECTS:shmemlab_program>)
set_target_properties(shmemlab_main PROPERTIES LINKER_LANGUAGE C
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(shmemlab_startup shmemlab_main)
install(TARGETS shmemlab_main ARCHIVE DESTINATION ${SHMEMLAB_PRIVATE_DIR})

# See python.h. Any program may load the first, so it is never built with a sanitizer.
add_library(shmemlab_python_starter MODULE python_starter.c)
target_compile_options(shmemlab_python_starter PRIVATE -fno-sanitize=all)
target_link_options(shmemlab_python_starter PRIVATE -fno-sanitize=all)
add_library(shmemlab_python_host MODULE python_host.c)
target_link_libraries(shmemlab_python_host PRIVATE shmemlab_sim)
target_link_options(shmemlab_python_host PRIVATE LINKER:-z,initfirst)
set_target_properties(shmemlab_python_host PROPERTIES INSTALL_RPATH $ORIGIN)
add_dependencies(shmemlab_startup shmemlab_python_starter shmemlab_python_host)
install(TARGETS shmemlab_python_starter shmemlab_python_host
        LIBRARY DESTINATION ${SHMEMLAB_PRIVATE_DIR})
