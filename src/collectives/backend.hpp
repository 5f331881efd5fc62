// What the host's collectives need from a backend beside HostTransport. The backend that a program
// links defines these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "src/backend/transport.hpp"
#include "src/collectives/tuning.hpp"

namespace shmemlab::backend {

const algorithms::Tuning& tuning(const Call& call);

/// Whether the host's loads and stores reach its own memory of that kind. `none` is any other.
bool host_reaches(Segment segment);
/// Null unless they reach the place, and an observer needs no word of another PE's being reached.
std::byte* direct_pointer(Remote remote);

/// What an algorithm does to the caller's own memory without the transport.
enum class Use : std::uint8_t {
  read,
  write,
  polled,    ///< It has loaded a word that other PEs signal on.
  returned,  ///< It has given a buffer back to the pool, so its past means nothing.
};
/// Only called for a PE that notes stages.
void note_use(const Call& call, Use use, const void* address, std::size_t bytes);
/// For a timed run: the caller has folded the inputs, which have `bytes` each.
void note_fold(const Call& call, const std::byte* result, std::span<const std::byte* const> inputs,
               std::size_t bytes);

// Non-blocking collectives run on threads of the library's own.

/// Runs `work` on another thread of the PE, and returns at once.
void run_on_worker(const Call& call, std::function<void()> work);
/// For observers: what follows acquire_object() in one thread is after release_object() in another.
void release_object(const void* object);
void acquire_object(const void* object);
/// Sets a word of the library's own to 1, after all that the thread has done.
void raise_flag(std::uint64_t& flag);
/// `what` continues "waiting for ".
void await_flag(const Call& call, const std::uint64_t& flag, const char* what);

}  // namespace shmemlab::backend
