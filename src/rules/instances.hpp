// Compiles the calls of calls.hpp for one type of call, in a file that has its Side. The thousands
// of exported functions then only forward, and compile quickly.
#pragma once

#include "src/rules/contexts.hpp"
#include "src/rules/group_calls.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define SHMEMLAB_INSTANCE template SHMEMLAB_HOST_DEVICE

#define SHMEMLAB_INSTANTIATE_THREAD_CALLS(C) \
  SHMEMLAB_INSTANCE void put(const C&, ContextHandle, void*, const void*, Elements, int, \
                             Completion); \
  SHMEMLAB_INSTANCE void put_signal(const C&, ContextHandle, void*, const void*, Elements, \
                                    const SignalArguments&, int, Completion); \
  SHMEMLAB_INSTANCE void get(const C&, ContextHandle, void*, const void*, Elements, int, \
                             Completion); \
  SHMEMLAB_INSTANCE void move_value(const C&, ContextHandle, Direction, const void*, void*, \
                                    std::size_t, int); \
  SHMEMLAB_INSTANCE std::uint64_t exchange_word(const C&, ContextHandle, const void*, \
                                                const Atomic&, int); \
  SHMEMLAB_INSTANCE void update_word(const C&, ContextHandle, const void*, const Atomic&, int); \
  SHMEMLAB_INSTANCE void* direct_pointer(const C&, TeamHandle, const void*, int); \
  SHMEMLAB_INSTANCE void wait_all(const C&, const Condition&); \
  SHMEMLAB_INSTANCE bool test_all(const C&, const Condition&); \
  SHMEMLAB_INSTANCE std::size_t wait_any(const C&, const Condition&); \
  SHMEMLAB_INSTANCE std::size_t test_any(const C&, const Condition&); \
  SHMEMLAB_INSTANCE std::size_t wait_some(const C&, const Condition&, std::size_t*); \
  SHMEMLAB_INSTANCE std::size_t test_some(const C&, const Condition&, std::size_t*); \
  SHMEMLAB_INSTANCE std::uint64_t signal_wait(const C&, const Condition&); \
  SHMEMLAB_INSTANCE std::uint64_t signal_fetch(const C&, const std::uint64_t*); \
  SHMEMLAB_INSTANCE ContextHandle create_context(const C&, TeamHandle, bool); \
  SHMEMLAB_INSTANCE void destroy_context(const C&, ContextHandle); \
  SHMEMLAB_INSTANCE void require_context(const C&, ContextHandle); \
  SHMEMLAB_INSTANCE TeamHandle context_team(const C&, ContextHandle); \
  SHMEMLAB_INSTANCE void fence(const C&, ContextHandle); \
  SHMEMLAB_INSTANCE void fence(const C&, ContextHandle, int); \
  SHMEMLAB_INSTANCE void quiet(const C&, ContextHandle); \
  SHMEMLAB_INSTANCE void quiet_pes(const C&, ContextHandle, const int*, std::size_t); \
  SHMEMLAB_INSTANCE int team_my_pe(const C&, TeamHandle); \
  SHMEMLAB_INSTANCE int team_n_pes(const C&, TeamHandle); \
  SHMEMLAB_INSTANCE int translate_pe(const C&, TeamHandle, int, TeamHandle); \
  SHMEMLAB_INSTANCE int synchronize(const C&, const Members&); \
  SHMEMLAB_INSTANCE int barrier(const C&, ContextHandle, const Members&);

#define SHMEMLAB_INSTANTIATE_GROUP_CALLS(C) \
  SHMEMLAB_INSTANCE void put(const C&, Scope, ContextHandle, void*, const void*, Elements, int, \
                             Completion); \
  SHMEMLAB_INSTANCE void put_signal(const C&, Scope, ContextHandle, void*, const void*, Elements, \
                                    const SignalArguments&, int, Completion); \
  SHMEMLAB_INSTANCE void get(const C&, Scope, ContextHandle, void*, const void*, Elements, int, \
                             Completion); \
  SHMEMLAB_INSTANCE std::uint64_t signal_fetch(const C&, Scope, const std::uint64_t*); \
  SHMEMLAB_INSTANCE int synchronize(const C&, const Party&); \
  SHMEMLAB_INSTANCE int barrier(const C&, const Party&); \
  SHMEMLAB_INSTANCE int broadcast(const C&, const Party&, const Operands&, int); \
  SHMEMLAB_INSTANCE int fcollect(const C&, const Party&, const Operands&); \
  SHMEMLAB_INSTANCE int alltoall(const C&, const Party&, const Operands&); \
  SHMEMLAB_INSTANCE int alltoallv(const C&, const Party&, const Operands&, const Blocks&, \
                                  const Blocks&); \
  SHMEMLAB_INSTANCE int reduce(const C&, const Party&, const Operands&, ReduceOp); \
  SHMEMLAB_INSTANCE int reduce_scatter(const C&, const Party&, const Operands&, ReduceOp);
// NOLINTEND(bugprone-macro-parentheses)
