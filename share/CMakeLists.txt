# What other build systems, shells and debuggers read. It is laid out in the build tree as it will
# be installed, and holds no absolute path into either.

include(CMakePackageConfigHelpers)
set(prefix ${PROJECT_BINARY_DIR})

function(shmemlab_copy_into folder file)
  file(MAKE_DIRECTORY ${folder})
  configure_file(${file} ${folder} COPYONLY)
endfunction()

function(shmemlab_link_file target link)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
endfunction()

# `file` is a package's NAME-config.cmake.
function(shmemlab_add_version file version)
  string(REPLACE -config.cmake -config-version.cmake file ${file})
  write_basic_package_version_file(${file} VERSION ${version} COMPATIBILITY AnyNewerVersion
                                   ARCH_INDEPENDENT)
endfunction()

set(backends)
foreach(backend sim mpi)
  if(TARGET shmemlab_${backend})
    list(APPEND backends ${backend})
  endif()
endforeach()
if(SHMEMLAB_GPU_VENDOR STREQUAL amd)
  list(APPEND backends hip)
endif()
foreach(backend ${backends})
  file(CONFIGURE OUTPUT ${prefix}/share/shmemlab/${backend}.cmake @ONLY CONTENT [[
# The toolchain file of the @backend@ backend: cmake --toolchain THIS_FILE ...
set(SHMEMLAB_BACKEND @backend@)
include("${CMAKE_CURRENT_LIST_DIR}/cmake/toolchain.cmake")
]])
endforeach()
foreach(name toolchain targets add_test test_path)
  shmemlab_copy_into(${prefix}/share/shmemlab/cmake cmake/${name}.cmake)
endforeach()
set(default_backend sim)
if(SHMEMLAB_SIM_MISSING)
  set(default_backend hip)
endif()
configure_file(cmake/installation.cmake.in ${prefix}/share/shmemlab/cmake/installation.cmake @ONLY)
shmemlab_copy_into(${prefix}/share/cmake/shmemlab cmake/shmemlab-config.cmake)
shmemlab_add_version(${prefix}/share/cmake/shmemlab/shmemlab-config.cmake ${PROJECT_VERSION})
if(NOT SHMEMLAB_SIM_MISSING)
  configure_file(shmemlab.pc.in ${prefix}/share/pkgconfig/shmemlab.pc @ONLY)
endif()
configure_file(gdb/commands.py ${prefix}/share/shmemlab/gdb.py COPYONLY)
file(GLOB python_files CONFIGURE_DEPENDS python/shmemlab/*.py python/shmemlab/py.typed)
foreach(file ${python_files})
  shmemlab_copy_into(${prefix}/share/shmemlab/python/shmemlab ${file})
endforeach()
configure_file(completion/shmemlab.bash ${prefix}/share/bash-completion/completions/shmemlab COPYONLY)
configure_file(completion/shmemlab.zsh ${prefix}/share/zsh/site-functions/_shmemlab COPYONLY)
shmemlab_copy_into(${prefix}/share/fish/vendor_completions.d completion/shmemlab.fish)

add_custom_command(
  OUTPUT ${prefix}/share/man/man1/shmemlab.1 DEPENDS shmemlab VERBATIM
  COMMAND shmemlab write-man-pages ${prefix}/share/man/man1)
add_custom_target(shmemlab_man_pages ALL DEPENDS ${prefix}/share/man/man1/shmemlab.1)

foreach(folder shmemlab cmake pkgconfig bash-completion zsh fish man)
  install(DIRECTORY ${prefix}/share/${folder} DESTINATION share OPTIONAL
          PATTERN __pycache__ EXCLUDE)
endforeach()

include(compat/layout.cmake)
