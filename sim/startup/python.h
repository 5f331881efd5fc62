/* How a Python interpreter, which the drivers have not linked, becomes a job. The launcher preloads
 * python_starter.c into all that it starts. That restarts an interpreter with python_host.c and
 * the emulator, which must both come before the C library. */
#ifndef SHMEMLAB_STARTUP_PYTHON_H
#define SHMEMLAB_STARTUP_PYTHON_H

#include <fnmatch.h>

#define SHMEMLAB_PYTHON_STARTER "libshmemlab_python_starter.so"

/* `path` has no links in it. Programs that only embed Python, as gdb does, are not meant. */
static inline int shmemlab_names_python(const char* path) {
  const char* name = path;
  for (const char* letter = path; *letter != '\0'; ++letter) {
    if (*letter == '/') name = letter + 1;
  }
  return fnmatch("python", name, 0) == 0 || fnmatch("python3", name, 0) == 0 ||
         fnmatch("python3.[0-9]*", name, 0) == 0;
}

#endif
