// The passes that make a HIP source's device code, which clang compiled for the CPU, part of its
// host code. They see the code as it is written, before any optimisation.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>
#include <string>

namespace shmemlab::plugin {

/// Keeps a device function apart from the host's function of the same name.
inline constexpr llvm::StringLiteral device_suffix = ".device";

/// Whether it is one of the library's rocSHMEM functions, which serve host and device.
bool is_rocshmem_function(const llvm::Function& function);

/// On device functions until they are compiled for waves. LLVM's passes leave those alone.
inline constexpr llvm::StringLiteral as_written_attribute = "shmemlab-as-written";

/// A function that only calls this one, and takes its place in all uses but direct calls.
llvm::Function* make_forwarder(llvm::Function& function);

/// Makes each access through a pointer with an `address_space` an ordinary one, which can then be a
/// poll and is checked.
void merge_address_spaces(llvm::Module& device);

// These define what C++ leaves undefined and kernels rely on, as AMD's cards have it.
void match_gpu_alignment(llvm::Module& device);
void match_gpu_floats(llvm::Module& device);

/// Replaces a variable with an address that `compute` finds at the start of each function.
void bind_variable(llvm::GlobalVariable& variable,
                   llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> compute);
/// Makes `threadIdx` and its like the running thread's.
void bind_thread_variables(llvm::Module& device);
/// Host code may run beside a kernel, on another system thread, so it has values of its own.
void bind_host_variables(llvm::Module& host);

bool is_shared_variable(const llvm::GlobalVariable& variable);
/// The static shared memory that a kernel uses, in the functions of this module.
std::uint64_t static_shared_bytes(const llvm::Function& kernel);
/// Gives each group its own `__shared__` variables.
void bind_shared_variables(llvm::Module& device);

/// The abi::SharedVariable whose address the value is, or null.
const llvm::GlobalVariable* shared_descriptor_of(const llvm::Value& value);

/// Marks the jumps that pass over a barrier; see abi::GpuWave::left_early.
void mark_early_exits(llvm::Module& device);

struct KernelFacts {
  std::string symbol;  ///< The device function's symbol.
  std::uint64_t static_shared_bytes = 0;
  std::uint64_t max_threads = 0;
  std::uint64_t wave_size = 0;
  std::uint64_t processor = 0;
  std::uint64_t registers = 0;
};

/// `stub` is the host's function that launches the kernel.
void mark_kernel(llvm::Function& kernel, const llvm::Function& stub);
bool is_kernel(const llvm::Function& function);
/// Whether it is a kernel's pointer to a parameter among the launch's arguments.
bool is_launch_memory(const llvm::Value& object);
/// Where any parameter of a kernel is among the launch's arguments.
std::uint64_t offset_in_launch(const llvm::Argument& parameter);
/// Gives each thread its own copy of the launch memory that it may change. Returns whether there
/// was any.
bool copy_changed_parameters(llvm::Function& kernel);
/// Has the function use a local copy of what the parameter points to.
void copy_parameter(llvm::Argument& parameter, std::uint64_t bytes);

/// Makes the host's handle of a kernel an abi::Kernel.
void describe_kernel(llvm::GlobalVariable& handle, const KernelFacts& facts);

}  // namespace shmemlab::plugin
