// Where the mpi backend meets the executor, which runs a real process's streams and kernels on one
// system thread of its own. The executor also defines kernel.hpp and stream.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/support/function_ref.hpp"

namespace shmemlab::executor {

// The running kernel thread's calls. None of them checks that the threads agree.

struct Place {
  std::uint64_t group = 0;  ///< In its grid.
  unsigned thread = 0;      ///< In its group.
  unsigned threads = 1;     ///< Of its group.
  unsigned wave_size = 1;
};

Place place();
/// A barrier of the group's live waves.
void meet_group();
/// The first active lane of the wave runs `action`. The later ones only get its result.
std::uint64_t once_a_wave(FunctionRef<std::uint64_t()> action);
/// One word of the group's shared memory.
std::uint64_t& group_word();

// Anyone's calls.

/// Whether the caller is a kernel thread or a stream's work.
bool runs_caller();
/// The number of the stream whose own task the caller is, if it is one.
std::optional<std::uint32_t> calling_stream();
/// Lets other kernel threads and streams run. Only for a caller that the executor runs.
void pause();
/// As hipDeviceSynchronize, but it leaves the program's stream captures alone.
void wait_for_streams();
/// Such as "kernel ring, block 0, thread 3", or "stream 2". Only for such a caller too.
std::string name_caller();
/// What the unfinished kernels and streams, and the host threads in HIP calls, are waiting for: a
/// line for each place. Empty if there are none, or if the executor does not answer in a second.
std::vector<std::string> describe_waits();

}  // namespace shmemlab::executor

namespace shmemlab::backend {

/// HIP's calls take it for device memory. Empty outside init and finalize.
std::span<std::byte> symmetric_heap();

}  // namespace shmemlab::backend
