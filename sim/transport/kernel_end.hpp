// What becomes of a kernel's operations when it ends. As on a cluster they stay in flight, until a
// quiet on the device, or the host's next quiet or collective; see
// backend::complete_ended_kernels().
#pragma once

namespace shmemlab::sim {

/// The running task's kernel has ended. The library need not be initialized.
void note_kernel_end();

}  // namespace shmemlab::sim
