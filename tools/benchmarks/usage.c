/* Runs a command without its input and output, and prints its real seconds, its peak of resident
 * memory with the page tables in MiB, and its processor seconds.
 *
 * A child's peak starts at its parent's size, so a small program has to be the parent. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double real_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + ((double)now.tv_nsec / 1e9);
}

static double seconds_of(struct timeval time) {
  return (double)time.tv_sec + ((double)time.tv_usec / 1e6);
}

static long page_table_kibibytes(pid_t process) {
  static const char key[] = "VmPTE:";
  char line[256];
  snprintf(line, sizeof line, "/proc/%d/status", process);
  FILE* status = fopen(line, "r");
  if (status == NULL) return 0;
  long size = 0;
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, key, strlen(key)) == 0) size = strtol(line + strlen(key), NULL, 10);
  }
  fclose(status);
  return size;
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const double start = real_seconds();
  const pid_t child = fork();
  if (child == 0) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    _exit(127);
  }
  struct pollfd ending = {(int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0};
  long tables = 0;
  while (ending.fd >= 0 && poll(&ending, 1, 20) == 0) {
    const long now = page_table_kibibytes(child);
    if (now > tables) tables = now;
  }
  int status = 0;
  struct rusage usage;
  if (wait4(child, &status, 0, &usage) != child) return 2;
  printf("%f %f %f\n", real_seconds() - start, (double)(usage.ru_maxrss + tables) / 1024,
         seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
