// The scenarios of rocshmem.hip for transfers, atomics and waits.
#pragma once

#include "gpu.hpp"

enum class Transfer { put, put_nbi, put_signal, put_signal_nbi, get, get_nbi };

#define IN_SCOPE(scope, call, ...) \
  ((scope) == Scope::thread ? call(__VA_ARGS__) \
   : (scope) == Scope::wave ? call##_wave(__VA_ARGS__) \
                            : call##_wg(__VA_ARGS__))

__device__ __noinline__ inline void transfer(Scope scope, Transfer kind, void* to, const void* from,
                                             size_t bytes, uint64_t* signal = nullptr) {
  const int pe = neighbour(1);
  const int add = ROCSHMEM_SIGNAL_ADD;
  switch (kind) {
    case Transfer::put: return IN_SCOPE(scope, rocshmem_putmem, to, from, bytes, pe);
    case Transfer::put_nbi: return IN_SCOPE(scope, rocshmem_putmem_nbi, to, from, bytes, pe);
    case Transfer::put_signal:
      return IN_SCOPE(scope, rocshmem_putmem_signal, to, from, bytes, signal, 1, add, pe);
    case Transfer::put_signal_nbi:
      return IN_SCOPE(scope, rocshmem_putmem_signal_nbi, to, from, bytes, signal, 1, add, pe);
    case Transfer::get: return IN_SCOPE(scope, rocshmem_getmem, to, from, bytes, pe);
    case Transfer::get_nbi: return IN_SCOPE(scope, rocshmem_getmem_nbi, to, from, bytes, pe);
  }
}

inline unsigned char* own_pattern(size_t bytes) {
  return filled<unsigned char>(bytes, [](size_t i) { return pattern(me, i); });
}

inline void transfer_pieces(Scope scope, Transfer kind, const unsigned char* source) {
  auto* dest = zeros<unsigned char>(pieces_extent);
  auto* signal = zeros<uint64_t>();
  run(1, group_size, [=] __device__() {
    EACH(index, takes_part(scope) ? piece_count : 0) {
      const piece part = piece_at(index);
      transfer(scope, kind, dest + part.to, source + part.from, part.bytes, signal);
    }
    __syncthreads();
    if (threadIdx.x != 0) return;
    // The data must be there as soon as the signal, or the quiet, says so.
    const piece last = piece_at(piece_count - 1);
    const auto has_last_byte_of = [&](int pe) {
      return dest[last.to + last.bytes - 1] == pattern(pe, last.from + last.bytes - 1);
    };
    if (kind == Transfer::put_signal || kind == Transfer::put_signal_nbi) {
      VERIFY(rocshmem_signal_wait_until(signal, ROCSHMEM_CMP_EQ, piece_count) == piece_count);
      VERIFY(has_last_byte_of(neighbour(-1)));
    }
    if (kind != Transfer::get) rocshmem_quiet();
    if (kind >= Transfer::get) VERIFY(has_last_byte_of(neighbour(1)));
  });
  check_pieces(download(dest, pieces_extent).data(), kind >= Transfer::get ? next : previous);
}

inline void kernel_transfers() {
  const unsigned char* source = own_pattern(pieces_extent);
  for (const Scope scope : {Scope::thread, Scope::wave, Scope::group})
    EACH(kind, 6) transfer_pieces(scope, static_cast<Transfer>(kind), source);
}

inline void large_transfers() {
  constexpr size_t share = (1U << 20U) + 48;
  constexpr size_t bytes = 4 * share;
  unsigned char* source = own_pattern(bytes);
  auto* remote = zeros<unsigned char>(bytes);
  auto* back = zeros<unsigned char>(bytes);
  run(4, group_size, [=] __device__() {
    rocshmem_putmem_nbi_wg(remote + (blockIdx.x * share), source + (blockIdx.x * share), share,
                           neighbour(1));
    rocshmem_quiet();
  });
  run(1, group_size, [=] __device__() { rocshmem_getmem_wg(back, remote, bytes, neighbour(1)); });
  const std::vector<unsigned char> arrived = download(back, bytes);
  EACH(i, bytes) RESULT(arrived[i], pattern(me, i));
}

/// It has no __launch_bounds__, so the library must leave it the registers for any block.
static __global__ void pass_on_and_sum(long* remote, long* sums, int threads) {
  rocshmem_long_p(remote + threadIdx.x, my_pe() + thread_in_grid(), neighbour(1));
  rocshmem_quiet();
  __syncthreads();
  rocshmem_barrier_all_wg();
  rocshmem_ctx_long_sum_reduce_wg(ON_WORLD, sums, remote, threads);
}

inline void largest_block() {
  constexpr int threads = 1024;
  auto* remote = zeros<long>(threads);
  auto* sums = zeros<long>(threads);
  pass_on_and_sum<<<1, threads>>>(remote, sums, threads);
  HIP(hipGetLastError());
  wait_for_kernels();
  const std::vector<long> summed = download(sums, threads);
  EACH(i, threads) RESULT(summed[i], (pes * i) + (pes * (pes - 1) / 2));
}

/// The host cannot reach these buffers, so they must travel inside the commands, or be staged.
inline void private_buffers() {
  constexpr int shared_count = 1500;
  constexpr int stack_count = 21;
  int* remote = zeros<int>(shared_count + (group_size * stack_count));
  run(1, group_size, [=] __device__() {
    __shared__ int shared[shared_count];
    int stack[stack_count];
    const int thread = thread_in_grid();
    int* own = remote + shared_count + (thread * stack_count);
    for (int i = thread; i < shared_count; i += group_size) shared[i] = my_pe() + i;
    EACH(i, stack_count) stack[i] = my_pe() + thread + i;
    __syncthreads();
    rocshmem_int_put_wg(remote, shared, shared_count, neighbour(1));
    rocshmem_int_put_nbi(own, stack, stack_count, neighbour(1));
    rocshmem_barrier_all_wg();
    rocshmem_int_get_nbi_wg(shared, remote, shared_count, neighbour(-1));
    rocshmem_int_get(stack, own, stack_count, neighbour(-1));
    rocshmem_quiet();
    __syncthreads();
    const int origin = (neighbour(-1) + rocshmem_n_pes() - 1) % rocshmem_n_pes();
    for (int i = thread; i < shared_count; i += group_size) VERIFY(shared[i] == origin + i);
    EACH(i, stack_count) VERIFY(stack[i] == origin + thread + i);
  });
  RESULT(download(remote + shared_count - 1, 1)[0], previous + shared_count - 1);
}

/// Memory from hipMalloc is not the proxy's to touch, so a kernel moves it through buffers. More
/// threads ask for one than there are.
inline void device_buffers() {
  constexpr size_t group_bytes = 700001;
  constexpr size_t thread_bytes = 300;
  constexpr size_t all_bytes = group_bytes + (group_size * thread_bytes);
  const unsigned char* source = own_pattern(all_bytes);
  auto* remote = zeros<unsigned char>(all_bytes);
  unsigned char* device = nullptr;
  HIP(hipMalloc(&device, all_bytes));
  EXPECT(rocshmem_buffer_register(device, all_bytes) == 0);
  run(1, group_size, [=] __device__() {
    const size_t own = group_bytes + (threadIdx.x * thread_bytes);
    rocshmem_getmem_nbi_wg(device, source, group_bytes, neighbour(1));
    rocshmem_getmem(device + own, source + own, thread_bytes, neighbour(1));
    rocshmem_quiet();
    __syncthreads();
    rocshmem_putmem_nbi(remote + own, device + own, thread_bytes, neighbour(1));
    if (takes_part(Scope::wave)) rocshmem_putmem_wave(remote, device, group_bytes, neighbour(1));
    rocshmem_quiet();
  });
  const std::vector<unsigned char> arrived = download(remote, all_bytes);
  EACH(i, all_bytes) RESULT(arrived[i], pattern(me, i));
  EXPECT(rocshmem_buffer_unregister(device) == 0);
  HIP(hipFree(device));
}

/// The host's own calls, with each kind of memory as the local side.
inline void host_transfers() {
  const unsigned char* source = own_pattern(pieces_extent);
  std::vector<unsigned char> pageable(pieces_extent);
  unsigned char* pinned = nullptr;
  unsigned char* device = nullptr;
  HIP(hipHostMalloc(&pinned, pieces_extent));
  HIP(hipMalloc(&device, pieces_extent));
  EXPECT(rocshmem_buffer_register(device, pieces_extent) == 0);
  for (unsigned char* local :
       {pageable.data(), pinned, device, zeros<unsigned char>(pieces_extent)}) {
    auto* remote = zeros<unsigned char>(pieces_extent);
    rocshmem_getmem(local, source, pieces_extent, next);
    EACH(index, piece_count) {
      const piece part = piece_at(index);
      rocshmem_putmem_nbi(remote + part.to, local + part.from, part.bytes, previous);
    }
    rocshmem_barrier_all();
    check_pieces(download(remote, pieces_extent).data(), (me + 2) % pes);
  }
  EXPECT(rocshmem_buffer_unregister(device) == 0);
  HIP(hipFree(device));
  HIP(hipHostFree(pinned));
}

struct Contended {
  long tickets, ticket_sum, mixed, swapped, swapped_out;
  uint32_t toggled, set, untouched;
  uint64_t cleared;
};

/// One agent's turn at words that all agents of all PEs work on.
__host__ __device__ inline void contend(Contended* words, int agent, int owner) {
  rocshmem_long_atomic_add(&words->ticket_sum,
                           rocshmem_long_atomic_fetch_inc(&words->tickets, owner), owner);
  rocshmem_long_atomic_add(&words->swapped_out,
                           rocshmem_long_atomic_swap(&words->swapped, 1, owner), owner);
  rocshmem_long_atomic_inc(&words->mixed, owner);
  for (long seen = 0, old = -1; agent % 64 == 0 && seen != old;) {
    old = seen;
    seen = rocshmem_long_atomic_compare_swap(&words->mixed, old, old + 1000000, owner);
  }
  rocshmem_uint32_atomic_xor(&words->toggled, agent * agent * (rocshmem_my_pe() + 1U), owner);
  if (agent >= 16) return;
  rocshmem_uint32_atomic_fetch_or(&words->set, 1U << ((2 * agent) + (rocshmem_my_pe() % 2)), owner);
  rocshmem_uint64_atomic_and(&words->cleared, ~(1UL << (3 * agent)), owner);
}

/// The host takes part while the kernel runs.
inline void atomics() {
  constexpr int threads = 2 * group_size;
  constexpr int agents = threads + 20;
  auto* words = filled<Contended>(1, [](int) { return Contended{0, 0, 0, 0, 0, 0, 0, 0, ~0UL}; });
  auto* reals = zeros<float>(2);
  const int owner = pes - 1;
  launch(2, group_size, [=] __device__() {
    contend(words, thread_in_grid(), owner);
    if (thread_in_grid() == 0) {
      rocshmem_float_atomic_set(reals, my_pe() + 0.5F, neighbour(1));
      VERIFY(rocshmem_float_atomic_swap(reals + 1, 2.5F, neighbour(1)) == 0);
      VERIFY(rocshmem_float_atomic_fetch(reals + 1, neighbour(1)) == 2.5F);
    }
    rocshmem_quiet();
  });
  for (int agent = threads; agent < agents; ++agent) contend(words, agent, owner);
  wait_for_kernels();
  rocshmem_barrier_all();

  Contended result{};
  rocshmem_getmem(&result, words, sizeof result, owner);
  const long total = static_cast<long>(agents) * pes;
  uint32_t toggled = 0;
  EACH(i, total) toggled ^= (i % agents) * (i % agents) * ((i / agents) + 1U);
  RESULT(result.tickets, total);
  RESULT(result.ticket_sum, total * (total - 1) / 2);
  RESULT(result.mixed, total + (5L * pes * 1000000));
  RESULT(result.swapped_out, total - 1);
  RESULT(result.toggled, toggled);
  RESULT(result.set, pes > 1 ? 0xffffffff : 0x55555555);
  RESULT(result.untouched, 0);
  RESULT(result.cleared, ~0x249249249249UL);
  RESULT(2 * download(reals, 1)[0], (2 * previous) + 1);
}

inline void ordering() {
  constexpr int words = 600;
  constexpr int rounds = 10;
  const long* source = filled<long>(words + rounds, [](int i) { return i; });
  long* data = zeros<long>(words + 1);
  long* flags = zeros<long>(2);
  run(1, group_size, [=] __device__() {
    for (long round = 1; round <= rounds; ++round) {
      rocshmem_long_put_nbi_wg(data, source + round, words, neighbour(1));
      if (threadIdx.x == 0) {
        rocshmem_fence();
        rocshmem_long_atomic_set(flags, round, neighbour(1));
        rocshmem_long_wait_until(flags, ROCSHMEM_CMP_EQ, round);
      }
      __syncthreads();
      for (int i = thread_in_grid(); i < words; i += group_size) VERIFY(data[i] == round + i);
      if (threadIdx.x == 0) {
        // The later put wins, and after the quiet a third PE sees it too.
        rocshmem_long_p(data + words, -1, neighbour(1));
        rocshmem_fence();
        rocshmem_long_p(data + words, round, neighbour(1));
        rocshmem_quiet();
        rocshmem_long_atomic_set(flags + 1, round, neighbour(-1));
        rocshmem_long_wait_until(flags + 1, ROCSHMEM_CMP_EQ, round);
        VERIFY(rocshmem_long_g(data + words, neighbour(2)) == round);
      }
      rocshmem_sync_all_wg();
    }
  });
  RESULT(download(data + words, 1)[0], rounds);
}

inline void wait_sets() {
  int* flags = zeros<int>(pes);
  int* done = zeros<int>(pes);
  auto* found = zeros<size_t>(pes);
  const int* wanted = filled<int>(pes, [](int pe) { return pe + 1; });
  run(1, 1, [=] __device__() {
    const int size = rocshmem_n_pes();
    VERIFY(rocshmem_int_test(flags, ROCSHMEM_CMP_LT, 0) == 0);
    EACH(pe, size) rocshmem_int_atomic_set(flags + my_pe(), my_pe() + 1, pe);
    done[rocshmem_int_wait_until_any_vector(flags, size, nullptr, ROCSHMEM_CMP_EQ, wanted)] = 1;
    while (const size_t count =
               rocshmem_int_wait_until_some(flags, size, found, done, ROCSHMEM_CMP_NE, 0))
      EACH(i, count) done[found[i]] += 1;
    rocshmem_sync_all();
    EACH(pe, size) rocshmem_int_atomic_inc(flags + my_pe(), pe);
    while (rocshmem_int_test(flags, ROCSHMEM_CMP_EQ, 2) == 0) continue;
    rocshmem_int_wait_until_all_vector(flags, size, nullptr, ROCSHMEM_CMP_GT, wanted);
  });
  EACH(pe, pes) RESULT((100 * download(done + pe, 1)[0]) + download(flags + pe, 1)[0], 102 + pe);
}

/// A kernel waits for the next PE's host, which then waits for that kernel.
inline void host_meets_kernel() {
  auto* signals = zeros<uint64_t>(2);
  long* data = zeros<long>(2);
  launch(1, 1, [=] __device__() {
    rocshmem_signal_wait_until(signals, ROCSHMEM_CMP_EQ, 1);
    const long answer = data[0] + 1;
    rocshmem_long_put_signal(data + 1, &answer, 1, signals + 1, 1, ROCSHMEM_SIGNAL_SET,
                             neighbour(1));
    rocshmem_quiet();
  });
  const long question = 10L * me;
  rocshmem_long_put_signal(data, &question, 1, signals, 1, ROCSHMEM_SIGNAL_SET, previous);
  rocshmem_signal_wait_until(signals + 1, ROCSHMEM_CMP_EQ, 1);
  RESULT(rocshmem_long_g(data + 1, me), question + 1);
  wait_for_kernels();
}

inline void direct_pointers() {
  long* words = zeros<long>(pes);
  run(1, 1, [=] __device__() {
    EACH(pe, rocshmem_n_pes()) {
      auto* direct = static_cast<long*>(rocshmem_ptr(words + my_pe(), pe));
      if (direct != nullptr) *direct = my_pe() + 1;
      if (direct == nullptr) rocshmem_long_p(words + my_pe(), my_pe() + 1, pe);
    }
    __threadfence_system();
    rocshmem_barrier_all();
    EACH(pe, rocshmem_n_pes()) VERIFY(words[pe] == pe + 1);
  });
  RESULT(download(words + next, 1)[0], next + 1);
}

/// Lanes that make a call at once may be served as one, and only if they really are alike.
template <class Word>
void words_of_lanes() {
  constexpr int threads = group_size - 7;
  constexpr int kinds = 5;
  Word* words = zeros<Word>(kinds * threads);
  run(1, threads, [=] __device__() {
    const int thread = thread_in_grid();
    EACH(kind, kinds) {
      // Whole waves, a run of lanes, every third lane, in reverse, and to two PEs.
      if ((kind == 1 && (thread < 5 || thread > 90)) || (kind == 2 && thread % 3 != 0)) continue;
      const int place = kind == 2 ? thread / 3 : (kind == 3 ? threads - 1 - thread : thread);
      const int pe = neighbour(kind == 4 ? thread % 2 : 1);
      Word* word = words + (kind * threads) + place;
      Word value = static_cast<Word>(~thread);
      rocshmem_putmem(word, &value, sizeof value, pe);
      rocshmem_quiet();
      value = 0;
      rocshmem_getmem(&value, word, sizeof value, pe);
      VERIFY(value == static_cast<Word>(~thread));
    }
  });
  const std::vector<Word> arrived = download(words, 2 * threads);
  EACH(i, threads) RESULT(arrived[i] == static_cast<Word>(~i), 1);
  EACH(i, threads) RESULT(arrived[threads + i] != 0, i >= 5 && i <= 90);
}

inline void lanes_together() {
  words_of_lanes<unsigned char>();
  words_of_lanes<int>();
  words_of_lanes<long>();
  constexpr int threads = group_size - 7;
  constexpr int thirds = (threads + 2) / 3;
  int* counters = zeros<int>(4);
  int* taken = zeros<int>(thirds);
  run(1, threads, [=] __device__() {
    const int thread = thread_in_grid();
    if (thread % 3 == 0) {
      const int ticket = rocshmem_int_atomic_fetch_add(counters, -2, neighbour(1)) / -2;
      VERIFY(ticket >= 0 && ticket < thirds && atomicAdd(taken + ticket, 1) == 0);
    }
    rocshmem_int_atomic_add(counters + 1, thread, neighbour(1));
    rocshmem_int_atomic_inc(counters + 2, neighbour(thread % 2));
    EACH(round, 3) rocshmem_int_atomic_add(counters + 3, -1, neighbour(1));
    rocshmem_quiet();
  });
  const std::vector<int> sums = download(counters, 4);
  RESULT(-sums[0], 2 * thirds);
  RESULT(sums[1], threads * (threads - 1) / 2);
  RESULT(sums[2], threads);
  RESULT(-sums[3], 3 * threads);
}

/// Many more commands at once than a small queue holds, to all PEs.
inline void flood() {
  constexpr int blocks = 4;
  constexpr int threads = blocks * group_size;
  constexpr int each = 4;
  int* words = zeros<int>(each * threads);
  int* fetched = zeros<int>(each * threads);
  run(blocks, group_size, [=] __device__() {
    const int first = thread_in_grid() * each;
    EACH(i, each) rocshmem_int_p(words + first + i, my_pe() + first, neighbour(i));
    rocshmem_quiet();
    EACH(i, each) rocshmem_int_get_nbi(fetched + first + i, words + first + i, 1, neighbour(i));
    rocshmem_quiet();
    EACH(i, each) VERIFY(fetched[first + i] == my_pe() + first);
  });
  const std::vector<int> arrived = download(words, each * threads);
  EACH(i, each * threads)
  RESULT(arrived[i], ((me + (each * pes) - (i % each)) % pes) + (i / each * each));
}
