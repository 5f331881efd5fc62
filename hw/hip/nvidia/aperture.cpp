// NVIDIA's driver does not map a GPU's memory for the host, so the library has copy engines do the
// work, in a CUDA context of its own. That context shares no lock and no channel with the
// program's.

#include <array>
#include <cstring>
#include <utility>

#include "hw/hip/nvidia/driver.hpp"
#include "hw/hip/vendor.hpp"

namespace shmemlab::hw::vendor {
namespace {

class PrivateContext final : public Aperture {
 public:
  explicit PrivateContext(int device) {
    CUdevice handle = 0;
    check_driver(cuDeviceGet_(&handle, device), "cuDeviceGet");
    check_driver(cuCtxCreate_(&context_, nullptr, 0, handle), "making the library's own context");
    for (CUstream& stream : streams_)
      check_driver(cuStreamCreate_(&stream, CU_STREAM_NON_BLOCKING), "making a stream");
    cuCtxPopCurrent_(nullptr);
  }
  ~PrivateContext() override { cuCtxDestroy_(context_); }
  PrivateContext(const PrivateContext&) = delete;
  PrivateContext& operator=(const PrivateContext&) = delete;

  void begin_write(Lane lane, void* dest, const void* source, const Shape& shape) override {
    begin(lane, dest, source, shape, [&](std::byte* to, const std::byte* from, CUstream stream) {
      return write(to, from, shape.block_bytes, stream);
    });
  }

  void begin_read(Lane lane, void* dest, const void* source, const Shape& shape) override {
    begin(lane, dest, source, shape, [&](std::byte* to, const std::byte* from, CUstream stream) {
      return cuMemcpyDtoHAsync_(to, address_of(from), shape.block_bytes, stream);
    });
  }

  void finish(Lane lane) override {
    if (!std::exchange(copying(lane), false)) return;
    const Scope scope(*this);
    check_driver(cuStreamSynchronize_(stream_of(lane)), "a copy");
  }

  /// A copy takes the lock of the context that owns the memory, and only the heap has no owner.
  [[nodiscard]] bool reaches(const void* /*address*/, std::size_t /*bytes*/) const override {
    return false;
  }
  [[nodiscard]] bool reads_slowly() const override { return false; }

 private:
  /// Makes the context current, and the calls acceptable while the program captures a graph.
  class Scope {
   public:
    explicit Scope(const PrivateContext& owner) : owner_(owner) {
      check_driver(owner.cuCtxPushCurrent_(owner.context_), "cuCtxPushCurrent");
      owner.cuThreadExchangeStreamCaptureMode_(&mode_);
    }
    ~Scope() {
      owner_.cuThreadExchangeStreamCaptureMode_(&mode_);
      owner_.cuCtxPopCurrent_(nullptr);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    const PrivateContext& owner_;
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  /// Block by block, since a two-dimensional copy may be a kernel.
  template <class Copy>
  void begin(Lane lane, void* dest, const void* source, const Shape& shape, const Copy& copy) {
    const Scope scope(*this);
    for (std::size_t block = 0; block < shape.blocks; ++block) {
      check_driver(copy(byte_at(dest, block * shape.dest_stride),
                        byte_at(source, block * shape.source_stride), stream_of(lane)),
                   "a copy");
    }
    copying(lane) = true;
  }

  /// The driver gives a short copy to the compute engine, which without MPS serves this context
  /// only when the program's time slice of 2 ms is over. Stores of words need no engine.
  CUresult write(std::byte* dest, const std::byte* source, std::size_t bytes, CUstream stream) {
    constexpr std::size_t most_words = 32;
    const std::size_t word = (address_of(dest) | bytes) % 8 == 0 ? 8 : 4;
    if ((address_of(dest) | bytes) % word != 0 || bytes > most_words * word)
      return cuMemcpyHtoDAsync_(address_of(dest), source, bytes, stream);
    std::array<CUstreamBatchMemOpParams, most_words> stores;
    for (std::size_t at = 0; at < bytes; at += word) {
      auto& store = (stores.at(at / word) = {}).writeValue;
      store.operation =
          word == 8 ? CU_STREAM_MEM_OP_WRITE_VALUE_64 : CU_STREAM_MEM_OP_WRITE_VALUE_32;
      store.address = address_of(dest + at);
      store.flags =
          at == 0 ? CU_STREAM_WRITE_VALUE_DEFAULT : CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER;
      std::memcpy(&store.value64, source + at, word);
    }
    return cuStreamBatchMemOp_(stream, static_cast<unsigned>(bytes / word), stores.data(), 0);
  }

  [[nodiscard]] CUstream stream_of(Lane lane) const {
    return streams_.at(static_cast<std::size_t>(lane));
  }

  /// Whether the calling thread has begun a copy that it has not waited for.
  static bool& copying(Lane lane) {
    thread_local std::array<bool, 2> flags{};
    return flags.at(static_cast<std::size_t>(lane));
  }

  SHMEMLAB_DRIVER_FUNCTION(cuDeviceGet);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxCreate);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxDestroy);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxPushCurrent);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxPopCurrent);
  SHMEMLAB_DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamCreate);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamSynchronize);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamBatchMemOp);
  SHMEMLAB_DRIVER_FUNCTION(cuMemcpyHtoDAsync);
  SHMEMLAB_DRIVER_FUNCTION(cuMemcpyDtoHAsync);

  CUcontext context_ = nullptr;
  std::array<CUstream, 2> streams_{};
};

}  // namespace

std::unique_ptr<Aperture> open_aperture(int device) {
  return std::make_unique<PrivateContext>(device);
}

}  // namespace shmemlab::hw::vendor
