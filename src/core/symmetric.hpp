// From the program's pointers to symmetric places, with every check on the way.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "src/core/pe.hpp"

namespace shmemlab {

/// A pointer argument, and the memory that the call touches through it.
struct Access {
  std::string_view name;
  const void* address = nullptr;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  bool writes = false;
};

/// The place of an argument that must be symmetric.
Symmetric locate(const Pe& pe, const Call& call, const Access& access);

/// As locate(), but memory that is not symmetric gives a place without a segment.
Symmetric locate_if_symmetric(const Pe& pe, const Call& call, const Access& access);

/// Checks the local buffer of a one-sided operation, which may be any memory.
void check_local(const Pe& pe, const Call& call, const Access& access);

/// The place of an address in a live symmetric object, or none. It never complains.
Symmetric find_symmetric(const Pe& pe, const void* address);

/// Such as "`flags`+8", or "byte 8 of the block of 64 bytes allocated at ring.c:12".
std::string describe(const Pe& pe, Symmetric at);

bool address_accessible(const Call& call, const void* address, int target);

bool is_registered(const Pe& pe, const void* address);

// rocSHMEM's registered local buffers. They return whether they succeeded.
bool register_buffer(const Call& call, const void* address, std::size_t bytes);
bool unregister_buffer(const Call& call, const void* address);
void unregister_all_buffers(const Call& call);

}  // namespace shmemlab
