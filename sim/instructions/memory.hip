// Loads, stores and atomics, and the buffer resources that bound them. sim/plugin/gcn/memory.cpp
// calls these for every form of memory instruction.
//
// `room` is the number of bytes at the address that are within bounds. A word beyond them reads as
// zero, and is not written. `policy` is the instruction's cache bits.
#include "sim/abi/cache_bits.hpp"
#include "sim/instructions/instruction.hpp"

// Sixteen bytes go through libatomic, which the drivers link.
#pragma clang diagnostic ignored "-Watomic-alignment"

namespace shmemlab_isa {

namespace cache = shmemlab::sim::abi::cache;

constexpr int no_scope = 0;
constexpr u32 unbounded = ~0U;

/// AMD's compiler gives a relaxed atomic load or store of this scope the same bits.
SHMEMLAB_ON_DEVICE int scope_of(u32 policy) {
  const u32 processor = shmemlab_processor();
  if ((policy & cache::is_volatile) != 0) return __HIP_MEMORY_SCOPE_SYSTEM;
  const bool low = (policy & (processor >= 0x1200 ? 1U << cache::scope_shift : cache::sc0)) != 0;
  // These have one bit for both the device and the system.
  if (processor < 0x940 || (processor >= 0x1000 && processor < 0x1200))
    return low ? __HIP_MEMORY_SCOPE_SYSTEM : no_scope;
  if ((policy & cache::sc1) != 0) return low ? __HIP_MEMORY_SCOPE_SYSTEM : __HIP_MEMORY_SCOPE_AGENT;
  return low ? __HIP_MEMORY_SCOPE_WORKGROUP : no_scope;
}

/// An atomic's lowest bit only asks for the old value.
SHMEMLAB_ON_DEVICE int atomic_scope_of(u32 policy) {
  const u32 processor = shmemlab_processor();
  if (processor >= 0x1200) return ::max(scope_of(policy), __HIP_MEMORY_SCOPE_WORKGROUP);
  return ::max(scope_of(policy | cache::sc0), __HIP_MEMORY_SCOPE_AGENT);
}

template <class Word, bool IsVolatile>
SHMEMLAB_ON_DEVICE Word load(const char* address, u32 policy) {
  const auto* word = reinterpret_cast<const Word*>(address);
  if (IsVolatile) return *static_cast<const volatile Word*>(word);
  if (scope_of(policy) == no_scope) return *word;
  return __hip_atomic_load(word, __ATOMIC_RELAXED, scope_of(policy));
}

template <class Word>
SHMEMLAB_ON_DEVICE void store(char* address, u32 policy, Word value) {
  auto* word = reinterpret_cast<Word*>(address);
  if (scope_of(policy) == no_scope) return void(*word = value);
  __hip_atomic_store(word, value, __ATOMIC_RELAXED, scope_of(policy));
}

// Eight bytes go at once, since programs put a value and its flag in them.
template <bool IsVolatile>
SHMEMLAB_ON_DEVICE u64 load_words(const char* address, u32 bytes, u32 policy) {
  return bytes >= 8   ? load<u64, IsVolatile>(address, policy)
         : bytes >= 4 ? load<u32, IsVolatile>(address, policy)
                      : 0;
}
SHMEMLAB_ON_DEVICE void store_words(char* address, u32 bytes, u32 policy, u64 words) {
  if (bytes >= 8) return store(address, policy, words);
  if (bytes >= 4) store(address, policy, static_cast<u32>(words));
}

using u64x2 = Packed<u64, 2>;

/// So do sixteen, if they are aligned and have a scope: rocPRIM's scans use them as an atomic.
SHMEMLAB_ON_DEVICE bool is_one_access(const char* address, u32 room, u32 policy, u32 bytes) {
  return ::min(bytes, room) == 16 && scope_of(policy) != no_scope &&
         reinterpret_cast<uintptr_t>(address) % 16 == 0;
}

template <bool IsVolatile>
SHMEMLAB_ON_DEVICE u64x2 load_bytes(const char* address, u32 room, u32 policy, u32 bytes) {
  if (bytes == 1) return u64x2{room >= 1 ? load<uint8_t, IsVolatile>(address, policy) : 0U};
  if (bytes == 2) return u64x2{room >= 2 ? load<u16, IsVolatile>(address, policy) : 0U};
  if (is_one_access(address, room, policy, bytes))
    return __builtin_bit_cast(u64x2, load<__uint128_t, false>(address, policy));
  return u64x2{load_words<IsVolatile>(address, ::min(bytes, room), policy),
               bytes > 8 && room > 8
                   ? load_words<IsVolatile>(address + 8, ::min(bytes, room) - 8, policy)
                   : 0};
}

INSTRUCTION(u64x2, load, (const char* address, u32 room, u32 policy, u32 bytes),
            load_bytes<false>(address, room, policy, bytes))
// A load without a scope in `asm volatile` is made each time. It has code of its own, because the
// race detector takes a volatile load for a poll if any of its callers waits on it.
INSTRUCTION(u64x2, volatile_load, (const char* address, u32 room, u32 policy, u32 bytes),
            load_bytes<true>(address, room, policy, bytes))

EXPORTED void MNEMONIC(store)(char* address, u32 room, u32 policy, u32 bytes, u64x2 data) {
  if (is_one_access(address, room, policy, bytes))
    return store(address, policy, __builtin_bit_cast(__uint128_t, data));
  if (bytes == 1 && room >= 1) store(address, policy, static_cast<uint8_t>(data[0]));
  if (bytes == 2 && room >= 2) store(address, policy, static_cast<u16>(data[0]));
  if (bytes >= 4) store_words(address, ::min(bytes, room), policy, data[0]);
  if (bytes > 8 && room > 8) store_words(address + 8, ::min(bytes, room) - 8, policy, data[1]);
}

#define ATOMIC(name, T, operation) \
  EXPORTED T MNEMONIC(atomic_##name)(T * address, u32 room, u32 policy, T data) { \
    if (room < sizeof(T)) return 0; \
    return __hip_atomic_##operation(address, data, __ATOMIC_RELAXED, atomic_scope_of(policy)); \
  }

template <class Word>
SHMEMLAB_ON_DEVICE Word swap_if(Word* address, u32 policy, Word expected, Word desired) {
  __hip_atomic_compare_exchange_strong(address, &expected, desired, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, atomic_scope_of(policy));
  return expected;
}

// For what the CPU cannot do in one step. The new value is in terms of `old` and `data`.
#define UPDATE(name, T, ...) \
  EXPORTED T MNEMONIC(atomic_##name)(T * address, u32 room, u32 policy, T data) { \
    if (room < sizeof(T)) return 0; \
    for (T old = 0;;) { \
      const T found = swap_if<T>(address, policy, old, __VA_ARGS__); \
      if (std::exchange(old, found) == found) return old; \
    } \
  }

SHMEMLAB_ON_DEVICE u32 add_halves(Format format, u32 a, u32 b) {
  const auto sum = [&](unsigned i) {
    return encode(format,
                  f64{decode(format, element<16>(a, i))} + decode(format, element<16>(b, i)));
  };
  return halves(sum(0), sum(1));
}
UPDATE(pk_add_f16, u32, add_halves(half_format(), old, data))
UPDATE(pk_add_bf16, u32, add_halves(bfloat_format(), old, data))

#define ATOMICS(bits, U, I, F) \
  ATOMIC(swap_b##bits, U, exchange) \
  ATOMIC(add_##U, U, fetch_add) \
  ATOMIC(sub_##U, U, fetch_sub) \
  ATOMIC(and_b##bits, U, fetch_and) \
  ATOMIC(or_b##bits, U, fetch_or) \
  ATOMIC(xor_b##bits, U, fetch_xor) \
  ATOMIC(min_##U, U, fetch_min) \
  ATOMIC(max_##U, U, fetch_max) \
  ATOMIC(min_##I, I, fetch_min) \
  ATOMIC(max_##I, I, fetch_max) \
  ATOMIC(add_##F, F, fetch_add) \
  ATOMIC(min_##F, F, fetch_min) \
  ATOMIC(max_##F, F, fetch_max) \
  UPDATE(inc_##U, U, incremented(old, data)) \
  UPDATE(dec_##U, U, decremented(old, data)) \
  INSTRUCTION(U, atomic_cmpswap_b##bits, (U * address, u32 room, u32 policy, U data, U expected), \
              room < sizeof(U) ? 0 : swap_if(address, policy, expected, data))
ATOMICS(32, u32, i32, f32)
ATOMICS(64, u64, i64, f64)

/// A cache's write-back or invalidation. Without a scope, it is of the whole cache.
EXPORTED void MNEMONIC(cache_operation)(u32 policy) {
  const int scope = scope_of(policy);
  SHMEMLAB_FENCE(__ATOMIC_SEQ_CST, scope == no_scope ? __HIP_MEMORY_SCOPE_SYSTEM : scope);
}

// A buffer resource has a base of 48 bits, a stride of 14, a number of records, and flags.

BUILTIN(u32x4, make_buffer_rsrc, (AnyPointer base, short stride, int records, int flags),
        u32x4{static_cast<u32>(bit_cast<u64>(base)), halves(bit_cast<u64>(base) >> 32, stride),
              static_cast<u32>(records), static_cast<u32>(flags)})

EXPORTED
char* MNEMONIC(buffer_address)(u32x4 resource, u32 index, u32 offset, u32 scalar_offset) {
  constexpr u32 swizzles = 1U << 31, adds_lane = 1U << 23;
  assert((resource[1] & swizzles) == 0 && (resource[3] & adds_lane) == 0 &&
         "shmemlab lacks swizzled buffers, and those that add the lane's number");
  const u64 stride = resource[1] >> 16 & 0x3fff;
  return reinterpret_cast<char*>(joined(resource[1] & 0xffff, resource[0])) + scalar_offset +
         (index * stride) + offset;
}

/// With an index and a stride the records are elements, and else they are bytes. The scalar
/// offset takes no part.
EXPORTED u32 MNEMONIC(buffer_room)(u32x4 resource, bool is_indexed, u32 index, u32 offset) {
  if (is_indexed && (resource[1] >> 16 & 0x3fff) != 0) return index < resource[2] ? unbounded : 0;
  return offset < resource[2] ? resource[2] - offset : 0;
}

/// On a card an address in shared memory has 32 bits, so a program may have dropped the others.
EXPORTED char* MNEMONIC(shared_address)(u64 address) {
  const bool is_cut = address >> 32 == 0 || address >> 32 == ~0U;
  return is_cut ? static_cast<char*>(shmemlab_shared_address(static_cast<u32>(address)))
                : reinterpret_cast<char*>(address);
}

/// Each lane's data goes to its own place after `shared`. Less than a word fills one.
EXPORTED void MNEMONIC(load_to_shared)(const char* address, u32 room, u32 policy, u32 bytes,
                                       u64 shared, i32 offset) {
  char* place = MNEMONIC(shared_address)(shared) + offset + (__lane_id() * (bytes > 4 ? 16 : 4));
  MNEMONIC(store)(place, unbounded, 0, ::max(bytes, 4U),
                  MNEMONIC(load)(address, room, policy, bytes));
}
BUILTIN(void, global_load_lds, (AnyPointer from, AnyPointer to, u32 bytes, i32 offset, u32 policy),
        MNEMONIC(load_to_shared)(static_cast<char*>(from.address) + offset, unbounded, policy,
                                 bytes, bit_cast<u64>(to), offset))

#define ATOMIC_BUILTIN(name, Value, T, operation) \
  BUILTIN(Value, name, (AnyPointer at, Value data), \
          bit_cast<Value>(MNEMONIC(atomic_##operation)(static_cast<T*>(at.address), unbounded, \
                                                       device_policy(), bit_cast<T>(data))))
SHMEMLAB_ON_DEVICE u32 device_policy() { return shmemlab_processor() >= 0x1200 ? cache::sc1 : 0; }
#define ATOMIC_ADDITIONS(space) \
  ATOMIC_BUILTIN(space##_atomic_fadd_f32, f32, f32, add_f32) \
  ATOMIC_BUILTIN(space##_atomic_fadd_f64, f64, f64, add_f64) \
  ATOMIC_BUILTIN(space##_atomic_fadd_v2f16, f16x2, u32, pk_add_f16) \
  ATOMIC_BUILTIN(space##_atomic_fadd_v2bf16, i16x2, u32, pk_add_bf16)
ATOMIC_ADDITIONS(global)
ATOMIC_ADDITIONS(flat)
ATOMIC_ADDITIONS(ds)
ATOMIC_BUILTIN(global_atomic_fmin_f64, f64, f64, min_f64)
ATOMIC_BUILTIN(global_atomic_fmax_f64, f64, f64, max_f64)
ATOMIC_BUILTIN(flat_atomic_fmin_f64, f64, f64, min_f64)
ATOMIC_BUILTIN(flat_atomic_fmax_f64, f64, f64, max_f64)

}  // namespace shmemlab_isa
