// What the transport tells the race detector. Only for a run that has an observer.
#pragma once

#include <optional>

#include "sim/check/events.hpp"
#include "sim/runtime/observer.hpp"
#include "sim/transport/world.hpp"

namespace shmemlab::sim::observe {

using AmoForm = check::event::Amo::Form;

void open(backend::Endpoint& endpoint);
void close(const backend::Endpoint& endpoint);

void put(const Call& call, const backend::Endpoint& endpoint, Memory dest, const void* source,
         const Shape& shape, Completion completion);
void get(const Call& call, const backend::Endpoint& endpoint, const void* dest, Memory source,
         const Shape& shape, Completion completion);
/// There is no ticket for the library's own traffic. `fetched` may be null.
check::Ticket amo(const Call& call, const backend::Endpoint& endpoint, Memory word,
                  const Atomic& atomic, AmoForm form, const void* fetched);
void delivering(check::Ticket ticket, const Atomic& atomic, std::uint64_t before);
void fence(const backend::Endpoint& endpoint, std::optional<WorldPe> target);
void quiet(const backend::Endpoint& endpoint, std::optional<WorldPe> target);
// For each of the kernels' contexts.
void end_of_kernel(const backend::Endpoint& endpoint);
void quiet_of_ended_kernels(const backend::Endpoint& endpoint);

/// An algorithm's own loads or stores.
void touch(const Call& call, const void* memory, std::size_t bytes, bool writes);
void arrive(const Call& call, const Collective& collective);
void depart(const Call& call, const Collective& collective);

/// Notes how far the running thread has come. A new bookmark is zero.
void bookmark(std::uint32_t& number);
bool follows(std::uint32_t bookmark);

}  // namespace shmemlab::sim::observe
