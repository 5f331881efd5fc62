// Starting, ending and asking about the library.
#pragma once

#include "src/pe/pe.hpp"

namespace shmemlab {

/// Calls nest: only the first joins the job, and only the matching last finalize leaves it.
void initialize(const Call& call, ThreadLevel level, const Bootstrap& bootstrap = {});
void finalize(const Call& call);
[[noreturn]] void global_exit(const Call& call, int status);

int my_pe(const Call& call);
int n_pes(const Call& call);
bool pe_accessible(const Call& call, int pe);
bool address_accessible(const Call& call, const void* address, int target);

void print_statistics(const Call& call);
void reset_statistics(const Call& call);

}  // namespace shmemlab
