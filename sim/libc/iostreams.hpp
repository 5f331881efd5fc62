#pragma once

namespace shmemlab::sim::libc {

/// Puts std::cin, cout, cerr and clog over the present C streams, and gives each PE its own copy
/// of those that the program uses.
void connect_iostreams();

}  // namespace shmemlab::sim::libc
