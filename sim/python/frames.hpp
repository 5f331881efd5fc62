// Reads where a thread is in its Python code, for reports. It calls nothing that needs the
// interpreter's lock or allocates there, so a checked run stays the same as a plain one.
#pragma once

#include "sim/engine/task.hpp"

namespace shmemlab::sim::python {

/// Has calls note their Python frames from now on, if the interpreter's version is known. It must
/// come before the image takes the interpreter's variables over.
void find_interpreter();

/// An instruction that stands for the thread's Python frames; see define_script(). Null if it has
/// none.
const void* frames_of(Task& task);

}  // namespace shmemlab::sim::python
