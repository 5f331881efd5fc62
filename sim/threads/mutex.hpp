// Mutexes, condition variables and once flags, for both their pthread and their C11 names. Each
// function returns an error number, and takes an empty deadline as one that is not valid.
#pragma once

#include <pthread.h>

#include <optional>

#include "sim/engine/task.hpp"

namespace shmemlab::sim::threads {

int lock_mutex(const char* call, pthread_mutex_t& mutex, std::optional<Time> deadline);
int try_lock_mutex(const char* call, pthread_mutex_t& mutex);

int wait_for_signal(const char* call, pthread_cond_t& condition, pthread_mutex_t& mutex,
                    std::optional<Time> deadline);
int notify(const char* call, pthread_cond_t& condition, std::size_t most);

int run_once(const char* call, pthread_once_t& flag, void (*initialize)());

}  // namespace shmemlab::sim::threads
