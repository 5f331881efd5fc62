/* A test program holds many scenarios, so that it is compiled once. Its first argument picks one:
 *
 *   static void ring(void) { EXPECT(...); }
 *   int main(int argc, char** argv) { SCENARIO(ring); return no_scenario(argc, argv); } */
#ifndef SHMEMLAB_TESTS_SCENARIO_H
#define SHMEMLAB_TESTS_SCENARIO_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : expectation_failed(#__VA_ARGS__, __FILE__, __LINE__))

#define SCENARIO(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) return name(), 0

__attribute__((noreturn)) static inline void expectation_failed(const char* what, const char* file,
                                                                int line) {
  fprintf(stderr, "%s:%d: expected %s\n", file, line, what);
  exit(1);
}

static inline int no_scenario(int argc, char** argv) {
  fprintf(stderr, "no scenario is called '%s'\n", argc > 1 ? argv[1] : "");
  return 99;
}

#endif
