// Threads inside a PE.
#pragma once

namespace shmemlab::sim::threads {

/// Destroys the running thread's C++ thread-locals, as `exit` does.
void run_thread_local_destructors();

}  // namespace shmemlab::sim::threads
