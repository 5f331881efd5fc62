// HIP's spellings of a copy and a set.

#include "sim/hip/devices.hpp"
#include "sim/hip/driver_copies.hpp"
#include "sim/hip/symbols.hpp"
#include "sim/hip/transfers.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::hip {
namespace {

Queueing async(hipStream_t stream) { return {stream, true}; }

void copy_bytes(const Call& call, void* to, const void* from, std::size_t bytes, hipMemcpyKind kind,
                Queueing queueing = {}) {
  copy(call, {to}, {from}, {bytes, 1, 1}, kind, queueing);
}

hipMemcpyKind between(int to_device, int from_device) {
  checked_device(to_device);
  checked_device(from_device);
  return hipMemcpyDeviceToDevice;
}

void copy_box(const Call& call, const hipMemcpy3DParms& box, Queueing queueing) {
  require(box.dstArray == nullptr && box.srcArray == nullptr);
  copy(call, rows_of(box.dstPtr, box.dstPos), rows_of(box.srcPtr, box.srcPos), box.extent, box.kind,
       queueing);
}

template <class T>
void fill_with(const Call& call, void* to, T value, std::size_t count, Queueing queueing = {}) {
  fill(call, {to}, {static_cast<std::uint32_t>(value), sizeof value},
       {saturating_multiply(count, sizeof value), 1, 1}, queueing);
}

std::uint8_t low_byte(int value) { return static_cast<std::uint8_t>(value); }

/// Unlike CUDA, ROCm does not take hipMemcpyDefault here.
void check_symbol_direction(hipMemcpyKind kind, hipMemcpyKind with_host) {
  require(
      kind == with_host || kind == hipMemcpyDeviceToDevice || kind == hipMemcpyDeviceToDeviceNoCU,
      hipErrorInvalidMemcpyDirection);
}

void copy_to_symbol(const Call& call, const void* symbol, const void* from, std::size_t bytes,
                    std::size_t offset, hipMemcpyKind kind, Queueing queueing) {
  check_symbol_direction(kind, hipMemcpyHostToDevice);
  copy_bytes(call, in_symbol(call, symbol, offset, bytes, SymbolUse::write), from, bytes,
             hipMemcpyDefault, queueing);
}

void copy_from_symbol(const Call& call, void* to, const void* symbol, std::size_t bytes,
                      std::size_t offset, hipMemcpyKind kind, Queueing queueing) {
  check_symbol_direction(kind, hipMemcpyDeviceToHost);
  copy_bytes(call, to, in_symbol(call, symbol, offset, bytes, SymbolUse::read), bytes,
             hipMemcpyDefault, queueing);
}

}  // namespace

SHMEMLAB_HIP_AND_SPT(hipMemcpy, (void* to, const void* from, size_t bytes, hipMemcpyKind kind),
                     copy_bytes(call, to, from, bytes, kind))
SHMEMLAB_HIP_AND_SPT(hipMemcpyAsync,
                     (void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                      hipStream_t stream),
                     copy_bytes(call, to, from, bytes, kind, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyWithStream,
                     (void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                      hipStream_t stream),
                     copy_bytes(call, to, from, bytes, kind, {stream}))
SHMEMLAB_HIP_AND_SPT(hipMemcpyHtoD, (hipDeviceptr_t to, const void* from, size_t bytes),
                     copy_bytes(call, to, from, bytes, hipMemcpyHostToDevice))
SHMEMLAB_HIP_AND_SPT(hipMemcpyDtoH, (void* to, hipDeviceptr_t from, size_t bytes),
                     copy_bytes(call, to, from, bytes, hipMemcpyDeviceToHost))
SHMEMLAB_HIP_AND_SPT(hipMemcpyDtoD, (hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes),
                     copy_bytes(call, to, from, bytes, hipMemcpyDeviceToDevice))
SHMEMLAB_HIP_AND_SPT(hipMemcpyHtoDAsync,
                     (hipDeviceptr_t to, const void* from, size_t bytes, hipStream_t stream),
                     copy_bytes(call, to, from, bytes, hipMemcpyHostToDevice, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyDtoHAsync,
                     (void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream),
                     copy_bytes(call, to, from, bytes, hipMemcpyDeviceToHost, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyDtoDAsync,
                     (hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream),
                     copy_bytes(call, to, from, bytes, hipMemcpyDeviceToDevice, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyPeer,
                     (void* to, int to_device, const void* from, int from_device, size_t bytes),
                     copy_bytes(call, to, from, bytes, between(to_device, from_device)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyPeerAsync,
                     (void* to, int to_device, const void* from, int from_device, size_t bytes,
                      hipStream_t stream),
                     copy_bytes(call, to, from, bytes, between(to_device, from_device),
                                async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpy2D,
                     (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                      size_t height, hipMemcpyKind kind),
                     copy(call, {to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind, {}))
SHMEMLAB_HIP_AND_SPT(hipMemcpy2DAsync,
                     (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                      size_t height, hipMemcpyKind kind, hipStream_t stream),
                     copy(call, {to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind,
                          async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpy3D, (const hipMemcpy3DParms* parameters),
                     copy_box(call, given(parameters), {}))
SHMEMLAB_HIP_AND_SPT(hipMemcpy3DAsync, (const hipMemcpy3DParms* parameters, hipStream_t stream),
                     copy_box(call, given(parameters), async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyParam2D, (const hip_Memcpy2D* parameters),
                     copy_box(call, runtime_form(given(parameters)), {}))
SHMEMLAB_HIP_AND_SPT(hipMemcpyParam2DAsync, (const hip_Memcpy2D* parameters, hipStream_t stream),
                     copy_box(call, runtime_form(given(parameters)), async(stream)))
SHMEMLAB_HIP_AND_SPT(hipDrvMemcpy2DUnaligned, (const hip_Memcpy2D* parameters),
                     copy_box(call, runtime_form(given(parameters)), {}))
SHMEMLAB_HIP_AND_SPT(hipDrvMemcpy3D, (const HIP_MEMCPY3D* parameters),
                     copy_box(call, runtime_form(given(parameters)), {}))
SHMEMLAB_HIP_AND_SPT(hipDrvMemcpy3DAsync, (const HIP_MEMCPY3D* parameters, hipStream_t stream),
                     copy_box(call, runtime_form(given(parameters)), async(stream)))

SHMEMLAB_HIP_AND_SPT(hipMemset, (void* to, int value, size_t bytes),
                     fill_with(call, to, low_byte(value), bytes))
SHMEMLAB_HIP_AND_SPT(hipMemsetAsync, (void* to, int value, size_t bytes, hipStream_t stream),
                     fill_with(call, to, low_byte(value), bytes, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemsetD8, (hipDeviceptr_t to, unsigned char value, size_t count),
                     fill_with(call, to, value, count))
SHMEMLAB_HIP_AND_SPT(hipMemsetD16, (hipDeviceptr_t to, unsigned short value, size_t count),
                     fill_with(call, to, value, count))
SHMEMLAB_HIP_AND_SPT(hipMemsetD32, (hipDeviceptr_t to, int value, size_t count),
                     fill_with(call, to, value, count))
SHMEMLAB_HIP_AND_SPT(hipMemsetD8Async,
                     (hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream),
                     fill_with(call, to, value, count, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemsetD16Async,
                     (hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream),
                     fill_with(call, to, value, count, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemsetD32Async,
                     (hipDeviceptr_t to, int value, size_t count, hipStream_t stream),
                     fill_with(call, to, value, count, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemset2D, (void* to, size_t pitch, int value, size_t width, size_t height),
                     fill(call, {to, pitch}, {low_byte(value)}, {width, height, 1}, {}))
SHMEMLAB_HIP_AND_SPT(hipMemset2DAsync,
                     (void* to, size_t pitch, int value, size_t width, size_t height,
                      hipStream_t stream),
                     fill(call, {to, pitch}, {low_byte(value)}, {width, height, 1}, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemset3D, (hipPitchedPtr to, int value, hipExtent extent),
                     fill(call, rows_of(to), {low_byte(value)}, extent, {}))
SHMEMLAB_HIP_AND_SPT(hipMemset3DAsync,
                     (hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream),
                     fill(call, rows_of(to), {low_byte(value)}, extent, async(stream)))

SHMEMLAB_HIP_AND_SPT(hipMemcpyToSymbol,
                     (const void* symbol, const void* from, size_t bytes, size_t offset,
                      hipMemcpyKind kind),
                     copy_to_symbol(call, symbol, from, bytes, offset, kind, {}))
SHMEMLAB_HIP_AND_SPT(hipMemcpyFromSymbol,
                     (void* to, const void* symbol, size_t bytes, size_t offset,
                      hipMemcpyKind kind),
                     copy_from_symbol(call, to, symbol, bytes, offset, kind, {}))
SHMEMLAB_HIP_AND_SPT(hipMemcpyToSymbolAsync,
                     (const void* symbol, const void* from, size_t bytes, size_t offset,
                      hipMemcpyKind kind, hipStream_t stream),
                     copy_to_symbol(call, symbol, from, bytes, offset, kind, async(stream)))
SHMEMLAB_HIP_AND_SPT(hipMemcpyFromSymbolAsync,
                     (void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind,
                      hipStream_t stream),
                     copy_from_symbol(call, to, symbol, bytes, offset, kind, async(stream)))

}  // namespace shmemlab::sim::hip
