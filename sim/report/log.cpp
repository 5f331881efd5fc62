#include "sim/report/log.hpp"

#include "sim/libc/libc.hpp"
#include "sim/report/task_names.hpp"
#include "sim/transport/events.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {

void start_log() {
  subscribe(+[](const events::CallMade& made) {
    const Task& self = *running_task;
    libc::write_message(fmt::format("shmemlab: {}: {}\n", name_of(self),
                                    describe_event(self.process->pe, made.call, made.what)));
  });
}

}  // namespace shmemlab::sim
