// Starts a job's ranks without a launcher, as Python's multiprocessing does.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <rocshmem/rocshmem.hpp>
#include <vector>

#include "../scenario.h"

inline rocshmem::rocshmem_uniqueid_t new_id() {
  rocshmem::rocshmem_uniqueid_t id{};
  EXPECT(rocshmem::rocshmem_get_uniqueid(&id) == 0);
  return id;
}

inline void join(rocshmem::rocshmem_uniqueid_t id, int rank, int size) {
  rocshmem::rocshmem_init_attr_t attributes{};
  EXPECT(rocshmem::rocshmem_set_attr_uniqueid_args(rank, size, &id, &attributes) == 0);
  EXPECT(rocshmem::rocshmem_init_attr(rocshmem::ROCSHMEM_INIT_WITH_UNIQUEID, &attributes) == 0);
}

/// Returns in each child, with its number. The parent prints how they ended, as "statuses: 0 66",
/// and exits as the first one did.
inline int fork_ranks(int count) {
  std::vector<pid_t> children;
  for (int rank = 0; rank < count; ++rank) {
    children.push_back(fork());
    EXPECT(children.back() >= 0);
    if (children.back() == 0) return rank;
  }
  std::vector<int> statuses;
  for (const pid_t child : children) {
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child);
    statuses.push_back(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  }
  fputs("statuses:", stderr);
  for (const int status : statuses) fprintf(stderr, " %d", status);
  fputs("\n", stderr);
  exit(statuses.front());
}

/// With FORKED_RANKS set, that many children return from here, as the PEs of one job.
inline void start_job() {
  const char* ranks = getenv("FORKED_RANKS");
  if (ranks == nullptr) return rocshmem::rocshmem_init();
  const int size = static_cast<int>(strtol(ranks, nullptr, 10));
  const rocshmem::rocshmem_uniqueid_t id = new_id();
  join(id, fork_ranks(size), size);
}
