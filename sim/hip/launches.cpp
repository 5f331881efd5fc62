#include "sim/hip/launches.hpp"

#include <algorithm>
#include <span>

#include "sim/engine/events.hpp"
#include "sim/gpu/events.hpp"
#include "sim/gpu/launch.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/events.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::hip {
namespace {

const abi::Kernel& kernel_of(const void* handle) {
  const abi::Kernel* kernel = handle != nullptr ? gpu::find_kernel(handle) : nullptr;
  require(kernel != nullptr, hipErrorInvalidDeviceFunction);
  return *kernel;
}

unsigned most_threads(const abi::Kernel& kernel) {
  return kernel.max_threads != 0 ? std::min(kernel.max_threads, gpu::max_group_threads)
                                 : gpu::max_group_threads;
}

std::size_t most_dynamic_shared(const abi::Kernel& kernel) {
  return model().shared_bytes -
         std::min<std::size_t>(model().shared_bytes, kernel.static_shared_bytes);
}

void check_shape(abi::Extent grid, abi::Extent block, hipError_t error) {
  // A card counts the threads along each axis in 32 bits.
  const auto fits = [](std::uint64_t groups, std::uint64_t threads) {
    return groups != 0 && threads != 0 && threads <= gpu::max_group_threads &&
           groups * threads <= UINT32_MAX;
  };
  const std::size_t groups = saturating_multiply(std::size_t{grid.x} * grid.y, grid.z);
  require(fits(grid.x, block.x) && fits(grid.y, block.y) && fits(grid.z, block.z) &&
              block.volume() <= gpu::max_group_threads && groups != SIZE_MAX,
          error);
}

void check_wave_size(const gpu::Launch& launch) {
  const unsigned built_for = launch.kernel->wave_size;
  if (built_for == 0 || built_for == model().wave_size) return;
  // The error alone does not say why.
  warn(launch.call,
       "it fails: the kernel was built for waves of {}, and the {} has waves of {}; use "
       "--offload-arch={}",
       built_for, model().name, model().wave_size, model().architecture);
  fail(hipErrorNoBinaryForGpu);
}

void check_processor(const gpu::Launch& launch) {
  if (launch.kernel->processor == 0) return;
  const std::string built_for = fmt::format("gfx{:x}", launch.kernel->processor);
  if (built_for == model().architecture) return;
  warn(
      launch.call,
      "it fails: the kernel's source uses __amdgcn_processor__, as rocPRIM does, and was built for "
      "{}; for the {}, use --offload-arch={}",
      built_for, model().name, model().architecture);
  fail(hipErrorNoBinaryForGpu);
}

/// Few programs look at the error of a `<<<>>>`, and older releases of ROCm run the kernel.
void check_device(const Call& call, const Stream& stream) {
  if (stream.device == current_device() || stream.capture != nullptr) return;
  warn(call, "it fails: {} is of device {}, and the current device is {}", stream.name,
       stream.device, current_device());
  fail(hipErrorInvalidResourceHandle);
}

void start(Request request, const void* function) {
  const Call call = request.launch.call;
  const std::shared_ptr<Stream> stream = stream_of(call, request.stream);
  check_device(call, *stream);
  check_launch(request.launch);
  // ROCm runs cooperative launches and graphs in queues of its own, which have no mask.
  if (!request.launch.cooperative && stream->capture == nullptr)
    request.launch.compute_units = static_cast<unsigned>(stream->compute_units.size());
  if (request.stop != nullptr) check_event(request.stop);
  if (request.start != nullptr) record_event(call, request.start, *stream);
  enqueue(call, *stream, op::Kernel{std::move(request.launch), function});
  if (request.stop != nullptr) record_event(call, request.stop, *stream);
}

void size_arguments(gpu::Launch& launch, std::size_t bytes) {
  require(bytes <= gpu::max_argument_bytes);
  launch.arguments.resize(bytes);
  if (!launch.argument_shadows.empty()) launch.argument_shadows.resize(bytes);
}

void copy_argument(gpu::Launch& launch, const void* source, std::size_t bytes, std::size_t offset) {
  std::copy_n(static_cast<const std::byte*>(source), bytes, launch.arguments.data() + offset);
  publish(events::ArgumentCopied{launch, source, bytes, offset});
}

/// `extra` is a list of keys, each followed by its value.
void take_buffer(gpu::Launch& launch, void* const* extra) {
  const std::byte* buffer = nullptr;
  const std::size_t* bytes = nullptr;
  for (; *extra != HIP_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else {
      require(*extra == HIP_LAUNCH_PARAM_BUFFER_SIZE);
      bytes = static_cast<const std::size_t*>(extra[1]);
    }
  }
  require(buffer != nullptr);
  copy_argument(launch, buffer, std::min(given(bytes), launch.arguments.size()), 0);
}

void launch_with(Request request, const void* handle, void* const* arguments) {
  bind_kernel(request.launch, handle, arguments);
  start(std::move(request), handle);
}

void launch_function(Request request, hipFunction_t function, void* const* arguments,
                     void* const* extra) {
  require(function != nullptr, hipErrorInvalidResourceHandle);
  bind_kernel(request.launch, function, arguments, extra);
  start(std::move(request), function);
}

/// hipModuleLaunchKernel and its cooperative form have another error for a bad shape.
void launch_from_module(Request request, hipFunction_t function, void* const* arguments,
                        void* const* extra) {
  check_shape(request.launch.grid, request.launch.block, hipErrorInvalidValue);
  launch_function(std::move(request), function, arguments, extra);
}

Request between(Request request, hipEvent_t start, hipEvent_t stop) {
  request.start = start;
  request.stop = stop;
  return request;
}

/// For a launch that counts its threads, not its blocks. As in ROCm, a block shrinks to the size of
/// the launch, and a partial block is refused.
Request request_for_threads(const Call& call, dim3 threads, dim3 block, std::size_t shared_bytes,
                            hipStream_t stream) {
  const auto blocks = [](std::uint32_t all, std::uint32_t& each) {
    require(each <= gpu::max_group_threads, hipErrorInvalidConfiguration);
    require(all != 0 && each != 0);
    each = std::min(each, all);
    require(all % each == 0);
    return all / each;
  };
  const dim3 grid{blocks(threads.x, block.x), blocks(threads.y, block.y),
                  blocks(threads.z, block.z)};
  return request_for(call, grid, block, shared_bytes, stream);
}

hipLaunchConfig_t config_of(const HIP_LAUNCH_CONFIG& config) {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes,
          config.hStream,
          config.attrs,
          config.numAttrs};
}

Request configured_request(const Call& call, const hipLaunchConfig_t& config) {
  require(config.attrs != nullptr || config.numAttrs == 0);
  bool cooperative = false;
  for (const hipLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == hipLaunchAttributeCooperative) cooperative = attribute.val.cooperative != 0;
  }
  return request_for(call, config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream,
                     cooperative);
}

std::vector<Request>& configured() { return this_host_thread().configured; }

Request& innermost() {
  require(!configured().empty(), hipErrorMissingConfiguration);
  return configured().back();
}

void add_argument(const void* argument, std::size_t size, std::size_t offset) {
  gpu::Launch& launch = innermost().launch;
  require(argument != nullptr);
  size_arguments(launch, std::max(launch.arguments.size(), saturating_add(offset, size)));
  copy_argument(launch, argument, size, offset);
}

void launch_configured(const void* handle) {
  Request request = std::move(innermost());
  configured().pop_back();
  request.launch.kernel = &kernel_of(handle);
  size_arguments(request.launch, request.launch.kernel->argument_bytes);
  start(std::move(request), handle);
}

hipFuncAttributes attributes_of(const abi::Kernel& kernel) {
  const int version = architecture_version();
  return {.binaryVersion = version,
          .maxDynamicSharedSizeBytes = static_cast<int>(most_dynamic_shared(kernel)),
          .maxThreadsPerBlock = static_cast<int>(most_threads(kernel)),
          .numRegs = static_cast<int>(gpu::registers_of(kernel)),
          .ptxVersion = version,
          .sharedSizeBytes = kernel.static_shared_bytes};
}

int function_attribute(const abi::Kernel& kernel, hipFunction_attribute attribute) {
  const hipFuncAttributes all = attributes_of(kernel);
  switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
    case HIP_FUNC_ATTRIBUTE_PTX_VERSION:
    case HIP_FUNC_ATTRIBUTE_BINARY_VERSION: return all.binaryVersion;
    case HIP_FUNC_ATTRIBUTE_NUM_REGS: return all.numRegs;
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(all.sharedSizeBytes);
    case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
    default: require(static_cast<unsigned>(attribute) < HIP_FUNC_ATTRIBUTE_MAX); return 0;
  }
}

/// A launch may use all shared memory without asking, so this only checks.
void set_attribute(const abi::Kernel& kernel, hipFuncAttribute attribute, int value) {
  if (attribute == hipFuncAttributePreferredSharedMemoryCarveout)
    return require(value >= -1 && value <= 100);
  require(attribute == hipFuncAttributeMaxDynamicSharedMemorySize && value >= 0 &&
          static_cast<std::size_t>(value) <= most_dynamic_shared(kernel));
}

int occupancy(const abi::Kernel& kernel, int threads, std::size_t shared_bytes) {
  require(threads > 0);
  if (static_cast<unsigned>(threads) > most_threads(kernel)) return 0;
  return static_cast<int>(
      gpu::groups_a_compute_unit(kernel, static_cast<unsigned>(threads), shared_bytes));
}

/// The largest block that fills a compute unit best, and the grid that fills the card with it.
void give_best_shape(int* blocks, int* threads, const abi::Kernel& kernel, std::size_t shared_bytes,
                     int limit) {
  const auto wave = static_cast<int>(model().wave_size);
  const auto most = static_cast<int>(most_threads(kernel));
  int best_threads = 0;
  int best_groups = 0;
  for (int size = limit > 0 ? std::min(limit, most) : most; size > 0;
       size = (size - 1) / wave * wave) {
    const int groups = occupancy(kernel, size, shared_bytes);
    if (groups * size <= best_groups * best_threads) continue;
    best_threads = size;
    best_groups = groups;
  }
  given(threads) = best_threads;
  given(blocks) = best_groups * static_cast<int>(model().compute_units);
}

}  // namespace

Request request_for(const Call& call, dim3 grid, dim3 block, std::size_t shared_bytes,
                    hipStream_t stream, bool cooperative) {
  return {{nullptr,
           {grid.x, grid.y, grid.z},
           {block.x, block.y, block.z},
           shared_bytes,
           cooperative,
           {},
           call},
          explicit_stream(stream)};
}

void bind_kernel(gpu::Launch& launch, const void* function, void* const* arguments,
                 void* const* extra) {
  const abi::Kernel& kernel = *(launch.kernel = &kernel_of(function));
  size_arguments(launch, kernel.argument_bytes);
  require(arguments == nullptr || extra == nullptr);
  if (extra != nullptr) return take_buffer(launch, extra);
  for (const abi::Parameter& parameter : std::span(kernel.parameters, kernel.parameter_count)) {
    require(arguments != nullptr && *arguments != nullptr);
    copy_argument(launch, *arguments++, parameter.bytes, parameter.offset);
  }
}

void check_launch(const gpu::Launch& launch) {
  const abi::Kernel& kernel = *launch.kernel;
  check_wave_size(launch);
  check_processor(launch);
  check_shape(launch.grid, launch.block, hipErrorInvalidConfiguration);
  require(saturating_add(kernel.static_shared_bytes, launch.dynamic_shared_bytes) <=
          model().shared_bytes);
  require(launch.block.volume() <= most_threads(kernel), hipErrorLaunchFailure);
  require(!launch.cooperative || launch.grid.volume() <= gpu::resident_groups(launch),
          hipErrorCooperativeLaunchTooLarge);
}

// Of the three calls that `<<<>>>` becomes, only the first is made from the program's own line.
SHMEMLAB_HIP_AND_SPT_THROUGH(invoke_in_place, hipConfigureCall,
                             (dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream),
                             configured().push_back(request_for({"hipLaunchKernel", call.site},
                                                                grid, block, shared_bytes, stream)))
SHMEMLAB_HIP_IN_PLACE(hipSetupArgument, (const void* argument, size_t bytes, size_t offset),
                      add_argument(argument, bytes, offset))
SHMEMLAB_HIP(hipLaunchByPtr, (const void* kernel), launch_configured(kernel))

SHMEMLAB_HIP_AND_SPT(hipLaunchKernel,
                     (const void* kernel, dim3 grid, dim3 block, void** arguments,
                      size_t shared_bytes, hipStream_t stream),
                     launch_with(request_for(call, grid, block, shared_bytes, stream), kernel,
                                 arguments))
SHMEMLAB_HIP_AND_SPT(hipLaunchKernelExC,
                     (const hipLaunchConfig_t* config, const void* kernel, void** arguments),
                     launch_with(configured_request(call, given(config)), kernel, arguments))
SHMEMLAB_HIP_AND_SPT(hipLaunchCooperativeKernel,
                     (const void* kernel, dim3 grid, dim3 block, void** arguments,
                      unsigned shared_bytes, hipStream_t stream),
                     launch_with(request_for(call, grid, block, shared_bytes, stream, true), kernel,
                                 arguments))
SHMEMLAB_HIP_AND_SPT(
    hipExtLaunchKernel,
    (const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
     hipStream_t stream, hipEvent_t start, hipEvent_t stop, int /*flags*/),
    launch_with(between(request_for(call, grid, block, shared_bytes, stream), start, stop), kernel,
                arguments))

SHMEMLAB_HIP(hipFuncGetAttributes, (hipFuncAttributes * attributes, const void* kernel),
             given(attributes) = attributes_of(kernel_of(kernel)))
SHMEMLAB_HIP(hipFuncSetAttribute, (const void* kernel, hipFuncAttribute attribute, int value),
             set_attribute(kernel_of(kernel), attribute, value))
SHMEMLAB_HIP(hipFuncSetCacheConfig, (const void* kernel, hipFuncCache_t /*config*/),
             static_cast<void>(kernel_of(kernel)))
SHMEMLAB_HIP(hipFuncSetSharedMemConfig, (const void* kernel, hipSharedMemConfig /*config*/),
             static_cast<void>(kernel_of(kernel)))
SHMEMLAB_HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor,
             (int* blocks, const void* kernel, int threads, size_t shared_bytes),
             given(blocks) = occupancy(kernel_of(kernel), threads, shared_bytes))
SHMEMLAB_HIP(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             (int* blocks, const void* kernel, int threads, size_t shared_bytes,
              unsigned /*flags*/),
             given(blocks) = occupancy(kernel_of(kernel), threads, shared_bytes))
SHMEMLAB_HIP(hipOccupancyMaxPotentialBlockSize,
             (int* blocks, int* threads, const void* kernel, size_t shared_bytes, int most_threads),
             give_best_shape(blocks, threads, kernel_of(kernel), shared_bytes, most_threads))

SHMEMLAB_HIP(hipGetFuncBySymbol, (hipFunction_t * function, const void* kernel),
             given(function) = function_of(kernel_of(kernel)))
SHMEMLAB_HIP(hipFuncGetAttribute,
             (int* value, hipFunction_attribute attribute, hipFunction_t function),
             given(value) = function_attribute(kernel_of(function), attribute))
SHMEMLAB_HIP_AND_SPT(hipModuleLaunchKernel,
                     (hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      hipStream_t stream, void** arguments, void** extra),
                     launch_from_module(request_for(call, {grid_x, grid_y, grid_z},
                                                    {block_x, block_y, block_z}, shared_bytes,
                                                    stream),
                                        function, arguments, extra))
SHMEMLAB_HIP_AND_SPT(hipModuleLaunchCooperativeKernel,
                     (hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      hipStream_t stream, void** arguments),
                     launch_from_module(request_for(call, {grid_x, grid_y, grid_z},
                                                    {block_x, block_y, block_z}, shared_bytes,
                                                    stream, true),
                                        function, arguments, nullptr))
SHMEMLAB_HIP_AND_SPT(
    hipExtModuleLaunchKernel,
    (hipFunction_t function, unsigned threads_x, unsigned threads_y, unsigned threads_z,
     unsigned block_x, unsigned block_y, unsigned block_z, size_t shared_bytes, hipStream_t stream,
     void** arguments, void** extra, hipEvent_t start, hipEvent_t stop, unsigned /*flags*/),
    launch_function(between(request_for_threads(call, {threads_x, threads_y, threads_z},
                                                {block_x, block_y, block_z}, shared_bytes, stream),
                            start, stop),
                    function, arguments, extra))
SHMEMLAB_HIP_AND_SPT(
    hipHccModuleLaunchKernel,
    (hipFunction_t function, unsigned threads_x, unsigned threads_y, unsigned threads_z,
     unsigned block_x, unsigned block_y, unsigned block_z, size_t shared_bytes, hipStream_t stream,
     void** arguments, void** extra, hipEvent_t start, hipEvent_t stop),
    launch_function(between(request_for_threads(call, {threads_x, threads_y, threads_z},
                                                {block_x, block_y, block_z}, shared_bytes, stream),
                            start, stop),
                    function, arguments, extra))
SHMEMLAB_HIP_AND_SPT(hipDrvLaunchKernelEx,
                     (const HIP_LAUNCH_CONFIG* config, hipFunction_t function, void** arguments,
                      void** extra),
                     launch_function(configured_request(call, config_of(given(config))), function,
                                     arguments, extra))
SHMEMLAB_HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
             (int* blocks, hipFunction_t function, int threads, size_t shared_bytes),
             given(blocks) = occupancy(kernel_of(function), threads, shared_bytes))
SHMEMLAB_HIP(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             (int* blocks, hipFunction_t function, int threads, size_t shared_bytes,
              unsigned /*flags*/),
             given(blocks) = occupancy(kernel_of(function), threads, shared_bytes))
SHMEMLAB_HIP(hipModuleOccupancyMaxPotentialBlockSize,
             (int* blocks, int* threads, hipFunction_t function, size_t shared_bytes,
              int most_threads),
             give_best_shape(blocks, threads, kernel_of(function), shared_bytes, most_threads))
SHMEMLAB_HIP(hipModuleOccupancyMaxPotentialBlockSizeWithFlags,
             (int* blocks, int* threads, hipFunction_t function, size_t shared_bytes,
              int most_threads, unsigned /*flags*/),
             give_best_shape(blocks, threads, kernel_of(function), shared_bytes, most_threads))

SHMEMLAB_EXPORT const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t /*stream*/) {
  const char* name = nullptr;
  invoke([&] { return status_of([&] { name = kernel_of(kernel).symbol; }); });
  return name;
}

SHMEMLAB_EXPORT const char* hipKernelNameRef(hipFunction_t function) {
  return hipKernelNameRefByPtr(function, nullptr);
}

}  // namespace shmemlab::sim::hip
