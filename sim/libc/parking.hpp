// Lets the PEs hold more files open than the system allows one process.
//
// Once half of all descriptors are in use, a PE's new files go to a few high numbers that all PEs
// take turns at. A file whose number another PE needs is *parked*: closed, and opened again at the
// same number and offset before its PE next runs.
#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

void raise_descriptor_limit();
/// Whether this new descriptor is one too many to keep for good.
bool is_scarce(int descriptor);

// For the running PE.

/// Returns the number that a new descriptor has from now on.
int make_parkable(int descriptor);
bool is_parkable(int descriptor);
/// Ends the job, because the PE wants to do what parking would undo.
[[noreturn]] void refuse_scarce(const char* action);
int close_own_descriptor(int descriptor);
/// The C library has closed the descriptor by itself, as fclose does.
void note_closed(int descriptor);

void unpark_descriptors(const Process& process);
void close_parked_descriptors(const Process& process);

}  // namespace shmemlab::sim::libc
