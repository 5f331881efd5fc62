// NVIDIA's driver does not map a GPU's memory for the host, so the library has copy engines do the
// work, in a CUDA context of its own. That context shares no lock and no channel with the
// program's.

#include <array>
#include <atomic>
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

  void begin_write(CopyQueue queue, void* dest, const void* source, const Shape& shape) override {
    begin(queue, dest, source, shape,
          [&](std::byte* to, const std::byte* from, CUstream /*stream*/) {
            return write(to, from, shape.block_bytes, queue);
          });
  }

  void begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape) override {
    begin(queue, dest, source, shape, [&](std::byte* to, const std::byte* from, CUstream stream) {
      return cuMemcpyDtoHAsync_(to, address_of(from), shape.block_bytes, stream);
    });
  }

  /// A stream keeps its order anyway.
  void order(CopyQueue /*queue*/) override {}

  void finish(CopyQueue queue) override {
    if (!std::exchange(copying(queue), false)) return;
    const Scope scope(*this);
    check_driver(cuStreamSynchronize_(stream_of(queue)), "a copy");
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

  template <class Copy>
  void begin(CopyQueue queue, void* dest, const void* source, const Shape& shape,
             const Copy& copy) {
    const Scope scope(*this);
    copy_each_block(dest, source, shape, [&](std::byte* to, const std::byte* from, std::size_t) {
      check_driver(copy(to, from, stream_of(queue)), "a copy");
    });
    copying(queue) = true;
  }

  /// The driver gives a short copy to the compute engine, which without MPS serves this context
  /// only when the program's time slice of 2 ms is over. It gives a copy of two rows to a copy
  /// engine, and the store of a word to the engine that the stream has used last.
  CUresult write(const std::byte* dest, const std::byte* source, std::size_t bytes,
                 CopyQueue queue) {
    CUstream stream = stream_of(queue);
    std::atomic<bool>& on_copy_engine = on_copy_engine_.at(static_cast<std::size_t>(queue));
    constexpr std::size_t shortest_for_copy_engine = 32 * kib;
    const CUdeviceptr to = address_of(dest);
    const std::size_t row = align_down(bytes / 2, sizeof(std::uint64_t));
    const std::size_t word = bytes >= 8 && to % 8 == 0 ? 8 : 4;
    if (bytes >= shortest_for_copy_engine || (row == 0 && (bytes < word || to % word != 0))) {
      on_copy_engine = row != 0;
      return cuMemcpyHtoDAsync_(to, source, bytes, stream);
    }
    // Any read takes the stream there.
    if (!on_copy_engine.exchange(true) && row == 0)
      check_driver(cuMemcpyDtoHAsync_(&discarded_, to, sizeof discarded_, stream), "a copy");
    const CUresult result =
        row != 0 ? write_two_rows(to, source, row, stream) : write_word(to, source, word, stream);
    const std::size_t written = row != 0 ? 2 * row : word;
    if (result != CUDA_SUCCESS || written == bytes) return result;
    return write(dest + written, source + written, bytes - written, queue);
  }

  CUresult write_two_rows(CUdeviceptr to, const void* source, std::size_t row,
                          CUstream stream) const {
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                             .srcHost = source,
                             .srcPitch = row,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = to,
                             .dstPitch = row,
                             .WidthInBytes = row,
                             .Height = 2};
    return cuMemcpy2DAsync_(&copy, stream);
  }

  CUresult write_word(CUdeviceptr to, const void* source, std::size_t bytes,
                      CUstream stream) const {
    std::uint64_t value = 0;
    std::memcpy(&value, source, bytes);
    return bytes == 8 ? cuStreamWriteValue64_(stream, to, value, 0)
                      : cuStreamWriteValue32_(stream, to, static_cast<std::uint32_t>(value), 0);
  }

  [[nodiscard]] CUstream stream_of(CopyQueue queue) const {
    return streams_.at(static_cast<std::size_t>(queue));
  }

  /// Whether the calling thread has begun a copy that it has not waited for.
  static bool& copying(CopyQueue queue) {
    thread_local std::array<bool, 2> flags{};
    return flags.at(static_cast<std::size_t>(queue));
  }

  SHMEMLAB_DRIVER_FUNCTION(cuDeviceGet);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxCreate);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxDestroy);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxPushCurrent);
  SHMEMLAB_DRIVER_FUNCTION(cuCtxPopCurrent);
  SHMEMLAB_DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamCreate);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamSynchronize);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamWriteValue32);
  SHMEMLAB_DRIVER_FUNCTION(cuStreamWriteValue64);
  SHMEMLAB_DRIVER_FUNCTION(cuMemcpy2DAsync);
  SHMEMLAB_DRIVER_FUNCTION(cuMemcpyHtoDAsync);
  SHMEMLAB_DRIVER_FUNCTION(cuMemcpyDtoHAsync);

  CUcontext context_ = nullptr;
  std::array<CUstream, 2> streams_{};
  std::array<std::atomic<bool>, 2> on_copy_engine_{};
  std::uint32_t discarded_ = 0;
};

}  // namespace

std::unique_ptr<Aperture> open_aperture(int device) {
  return std::make_unique<PrivateContext>(device);
}

}  // namespace shmemlab::hw::vendor
