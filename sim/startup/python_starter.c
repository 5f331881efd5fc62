/* See python.h. This needs only the C library, so it costs a shell or a tool next to nothing. */
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/startup/python.h"

__attribute__((constructor)) static void restart_python(int argc, char** argv) {
  (void)argc;
  const char* preloaded = getenv("LD_PRELOAD");
  const char* ours = preloaded != NULL ? strstr(preloaded, SHMEMLAB_PYTHON_STARTER) : NULL;
  char executable[PATH_MAX] = "";
  if (ours == NULL || readlink("/proc/self/exe", executable, sizeof executable - 1) < 0 ||
      !shmemlab_names_python(executable)) {
    return;
  }
  const char* folder = ours;
  while (folder != preloaded && folder[-1] != ':' && folder[-1] != ' ') --folder;
  char* with_host = NULL;
  if (asprintf(&with_host, "%.*slibshmemlab_python_host.so:%.*slibshmemlab_sim.so%s",
               (int)(ours - preloaded), preloaded, (int)(ours - folder), folder,
               ours + strlen(SHMEMLAB_PYTHON_STARTER)) < 0) {
    abort();
  }
  setenv("LD_PRELOAD", with_host, 1);
  /* As torchrun does. The pools of OpenBLAS and its like spin by the real clock. */
  setenv("OMP_NUM_THREADS", "1", 0);
  execv(executable, argv);
  perror("shmemlab: error: cannot restart Python");
  _exit(2);
}
