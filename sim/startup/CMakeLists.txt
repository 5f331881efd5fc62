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
