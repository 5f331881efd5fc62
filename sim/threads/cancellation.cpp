// pthread_exit and pthread_cancel, which unwind a thread's stack.
//
// C++ destructors run as the unwinder passes them. C code instead keeps a chain of jump buffers,
// one for each pthread_cleanup_push: we jump into each in turn, and it calls __pthread_unwind_next.

#include <pthread.h>
#include <unwind.h>

#include <cerrno>
#include <csetjmp>
#include <utility>

#include "sim/hooks/polling.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "sim/system/sanitizer.hpp"
#include "sim/threads/thread.hpp"
#include "sim/threads/threads.hpp"
#include "src/backend/misuse.hpp"

// <pthread.h> declares these for C alone.
extern "C" {
void __pthread_register_cancel(__pthread_unwind_buf_t* buffer);
void __pthread_unregister_cancel(__pthread_unwind_buf_t* buffer);
void __pthread_register_cancel_defer(__pthread_unwind_buf_t* buffer);
void __pthread_unregister_cancel_restore(__pthread_unwind_buf_t* buffer);
void __pthread_unwind_next(__pthread_unwind_buf_t* buffer);
}

namespace shmemlab::sim::threads {
namespace {

void push_cleanup(__pthread_unwind_buf_t* buffer) {
  buffer->__pad[0] = std::exchange(this_thread().cleanup, buffer);
}

void pop_cleanup(const __pthread_unwind_buf_t* buffer) {
  this_thread().cleanup = static_cast<__pthread_unwind_buf_t*>(buffer->__pad[0]);
}

_Unwind_Reason_Code visit_frame(int /*version*/, _Unwind_Action actions,
                                _Unwind_Exception_Class /*kind*/, _Unwind_Exception* exception,
                                _Unwind_Context* frame, void* /*argument*/) {
  __pthread_unwind_buf_t* buffer = this_thread().cleanup;
  const bool passed_buffer = buffer != nullptr && _Unwind_GetCFA(frame) > address_of(buffer);
  if (!passed_buffer && (actions & _UA_END_OF_STACK) == 0) return _URC_NO_REASON;
  delete exception;
  if (buffer == nullptr) end_thread();
  pop_cleanup(buffer);
  siglongjmp(reinterpret_cast<__jmp_buf_tag*>(buffer->__cancel_jmp_buf), 1);
}

void reject_swallowed_exit(_Unwind_Reason_Code /*reason*/, _Unwind_Exception* /*exception*/) {
  fatal_misuse({"pthread_exit", __builtin_return_address(0)}, Rule::unsupported,
               "a catch (...) has stopped the thread's exit or cancellation; it must rethrow");
}

[[noreturn]] void unwind() {
  auto* exception = new _Unwind_Exception{};
  exception->exception_cleanup = reject_swallowed_exit;
  if (has_address_sanitizer()) __asan_handle_no_return();
  _Unwind_ForcedUnwind(exception, visit_frame, nullptr);
  __builtin_trap();
}

/// The body of pthread_setcancelstate and pthread_setcanceltype.
int set_flag(bool& flag, int value, int* old_value, int on, int off) {
  if (value != on && value != off) return EINVAL;
  if (old_value != nullptr) *old_value = flag ? on : off;
  flag = value == on;
  if (this_thread().cancel_asynchronous) cancellation_point();
  return 0;
}

}  // namespace

void exit_thread(void* result) {
  Thread& self = this_thread();
  self.result = result;
  self.exiting = true;
  unwind();
}

void cancellation_point() {
  if (this_thread().must_cancel()) exit_thread(PTHREAD_CANCELED);
}

bool block_unless_cancelled(const Wait& wait, Time deadline) {
  Thread& self = this_thread();
  self.at_cancellation_point = true;
  const bool woken = !self.must_cancel() && scheduler().block(wait, deadline);
  self.at_cancellation_point = false;
  return woken && !self.must_cancel();
}

}  // namespace shmemlab::sim::threads

using namespace shmemlab::sim;
using namespace shmemlab::sim::threads;

SHMEMLAB_EXPORT int pthread_cancel(pthread_t handle) {
  if (!is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_cancel)(handle);
  Thread* thread = find_thread(handle);
  if (thread == nullptr) return ESRCH;
  if (thread->task == nullptr || std::exchange(thread->cancel_requested, true)) return 0;
  if (thread->at_cancellation_point && thread->must_cancel()) scheduler().wake(*thread->task);
  if (thread->task == running_task && thread->cancel_asynchronous) cancellation_point();
  scheduler().step();
  return 0;
}

SHMEMLAB_EXPORT void pthread_testcancel() {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_testcancel)();
  count_read(__func__, nullptr, 0);
  cancellation_point();
}

SHMEMLAB_EXPORT int pthread_setcancelstate(int state, int* old_state) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_setcancelstate)(state, old_state);
  return set_flag(this_thread().cancel_enabled, state, old_state, PTHREAD_CANCEL_ENABLE,
                  PTHREAD_CANCEL_DISABLE);
}

SHMEMLAB_EXPORT int pthread_setcanceltype(int type, int* old_type) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_setcanceltype)(type, old_type);
  return set_flag(this_thread().cancel_asynchronous, type, old_type, PTHREAD_CANCEL_ASYNCHRONOUS,
                  PTHREAD_CANCEL_DEFERRED);
}

SHMEMLAB_EXPORT void __pthread_register_cancel(__pthread_unwind_buf_t* buffer) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(__pthread_register_cancel)(buffer);
  push_cleanup(buffer);
}

SHMEMLAB_EXPORT void __pthread_unregister_cancel(__pthread_unwind_buf_t* buffer) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(__pthread_unregister_cancel)(buffer);
  pop_cleanup(buffer);
}

SHMEMLAB_EXPORT void __pthread_register_cancel_defer(__pthread_unwind_buf_t* buffer) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(__pthread_register_cancel_defer)(buffer);
  push_cleanup(buffer);
  buffer->__pad[1] = std::exchange(this_thread().cancel_asynchronous, false) ? buffer : nullptr;
}

SHMEMLAB_EXPORT void __pthread_unregister_cancel_restore(__pthread_unwind_buf_t* buffer) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(__pthread_unregister_cancel_restore)(buffer);
  pop_cleanup(buffer);
  this_thread().cancel_asynchronous = buffer->__pad[1] != nullptr;
}

SHMEMLAB_EXPORT void __pthread_unwind_next(__pthread_unwind_buf_t* buffer) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(__pthread_unwind_next)(buffer);
  unwind();
}
