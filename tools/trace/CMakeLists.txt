find_package(Boost 1.74 REQUIRED CONFIG)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET GLOBAL RapidJSON)
pkg_check_modules(otf2 QUIET IMPORTED_TARGET GLOBAL otf2>=3)

# Sets `variable` to the text of these files of the report's page.
function(shmemlab_read_page variable)
  set(whole "")
  foreach(file ${ARGN})
    file(READ page/${file} text)
    string(APPEND whole "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
  endforeach()
  set(${variable} "${whole}" PARENT_SCOPE)
endfunction()
shmemlab_read_page(page_frame report.html)
shmemlab_read_page(page_style report.css)
shmemlab_read_page(page_script common.js calls.js rows.js painter.js timeline.js gestures.js races.js
                   search.js matrix.js tables.js teams.js main.js)
configure_file(page.hpp.in generated/tools/trace/page.hpp @ONLY)

shmemlab_folder(tools/trace USES src/trace tools/common
                LINKS Boost::headers PkgConfig::rapidjson ZLIB::ZLIB)
target_include_directories(shmemlab_tools_trace PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
shmemlab_folder(tools/trace/path USES tools/trace)
if(otf2_FOUND)
  shmemlab_folder(tools/trace/otf2 USES tools/trace LINKS PkgConfig::otf2)
  target_compile_definitions(shmemlab_tools_trace_otf2 PUBLIC SHMEMLAB_HAS_OTF2)
else()
  message(STATUS "The export to OTF2 is left out: pkg-config finds no otf2 of version 3 or later")
  add_library(shmemlab_tools_trace_otf2 ALIAS shmemlab_tools_trace)
endif()
shmemlab_folder(tools/trace/export USES tools/trace/otf2)

# All of `shmemlab trace`, for the tests.
add_library(shmemlab_trace_commands INTERFACE)
target_link_libraries(shmemlab_trace_commands INTERFACE shmemlab_tools_trace_export shmemlab_tools_trace_path)

if(SHMEMLAB_SANITIZE)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  # For tests/fuzz.
  set_property(TARGET ${targets} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
