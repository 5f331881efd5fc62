// What the mpi and hip backends tell the user of misuse and of waits. hw/job defines these.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "src/backend/misuse.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::hw {

/// Hold it while calling the functions of src/symbols/symbols.hpp.
extern std::timed_mutex symbols_mutex;

/// `caller` is within the PE, such as "stream 2", or empty.
[[noreturn]] void report_misuse(std::string_view caller, const Call& call, Rule rule,
                                std::string_view what);
/// The same for a misuse that the program survives.
void warn_of_misuse(std::string_view caller, const Call& call, Rule rule, std::string_view what);

/// As call_at(), but only the name of a call that has no site.
std::string describe_call(const Call& call);
std::string describe_wait(const Awaited& awaited);

}  // namespace shmemlab::hw
