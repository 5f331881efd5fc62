// Descriptors 0, 1 and 2, which each PE may point somewhere of its own. A switch puts such a PE's
// files at those numbers, so that its children and every system call find them. The same goes for
// any other number that a PE asks for with dup2.
#pragma once

#include <optional>

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

constexpr bool is_standard(int descriptor) { return descriptor >= 0 && descriptor <= 2; }
/// Whether a PE is running, and this is its standard output or error.
bool is_pe_output(int descriptor);
bool is_same_file(int descriptor, int other);

/// Where the job's own standard descriptor is, whichever PE runs.
int job_descriptor(int standard);
/// Which of the job's standard descriptors the PE's leads to; none if it is a file of its own.
std::optional<int> job_stream(const Process& process, int standard);

/// Takes the result of a call that opens a descriptor, and returns the number that the caller gets.
int adopt_descriptor(int descriptor);

/// The C library has closed the running PE's descriptor by itself, as fclose does.
void note_closed_by_library(int descriptor);

void enter_descriptors(const Process& process);
void leave_descriptors(const Process& process);
/// Closes the files at which the running PE has pointed its standard descriptors.
void close_redirections(const Process& process);

}  // namespace shmemlab::sim::libc
