// The emulator is linked before the system's libraries, so its definitions hide theirs. Each one
// hands the call on when `running_task` is null.
#pragma once

#include <dlfcn.h>

/// Starts the definition of a C function that programs call.
#define SHMEMLAB_EXPORT extern "C" [[gnu::visibility("default")]]

/// The system's own `name`. There is no guard on the static, since guards are interposed too.
#define SHMEMLAB_SYSTEM(name) \
  ([] { \
    static constinit void* function = nullptr; \
    if (function == nullptr) function = dlsym(RTLD_NEXT, #name); \
    return reinterpret_cast<decltype(&::name)>(function); \
  }())

/// The same for a function that has had several versions. Before glibc 2.36, dlsym finds the
/// oldest.
#define SHMEMLAB_SYSTEM_VERSION(name, version) \
  ([] { \
    static constinit void* function = nullptr; \
    if (function == nullptr) function = dlvsym(RTLD_NEXT, #name, version); \
    return reinterpret_cast<decltype(&::name)>(function); \
  }())
