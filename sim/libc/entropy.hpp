// Each PE's entropy is a stream of its own, fixed by the seed. It takes nothing from the chooser,
// so reading it leaves the schedule as it was.
#pragma once

#include <cstddef>

namespace shmemlab::sim::libc {

// These draw from the running PE's stream.

void fill_with_entropy(void* buffer, std::size_t bytes);

bool is_entropy_device(const char* path);
void mark_entropy_descriptor(int descriptor, bool reads_entropy);
bool is_entropy_descriptor(int descriptor);

}  // namespace shmemlab::sim::libc
