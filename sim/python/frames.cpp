#include "sim/python/frames.hpp"

#include <dlfcn.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <unordered_map>

#include "sim/machine/emulated_job.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::python {
namespace {

/// Offsets in CPython's structures on x86-64. Each is fixed within a minor version.
struct Layout {
  std::string_view version;
  std::size_t thread_frame;
  std::optional<std::size_t> c_frame_frame;  ///< If the thread leads to its frame through another.
  std::size_t frame_caller;
  std::size_t frame_code;
  std::size_t frame_position;
  /// Where a code object's instructions begin, if the position is a pointer into them.
  std::optional<std::size_t> code_instructions;
  int position_unit;  ///< Otherwise it is an int that counts this many bytes.
  std::size_t code_file;
  std::size_t code_name;
};
constexpr auto layouts = std::to_array<Layout>({
    {"3.9.", 24, {}, 24, 32, 104, {}, 1, 104, 112},
    {"3.10.", 24, {}, 24, 32, 96, {}, 2, 104, 112},
    {"3.11.", 56, 8, 48, 32, 56, 184, 0, 112, 120},
    {"3.12.", 56, 0, 8, 0, 56, 192, 0, 112, 120},
    {"3.13.", 72, {}, 8, 0, 56, 200, 0, 112, 120},
    {"3.14.", 72, {}, 8, 0, 56, 208, 0, 112, 120},
});
constexpr std::size_t object_type = 8;
/// From 3.14 on, the low bits of a frame's pointer to its code are flags.
constexpr std::size_t object_alignment = 8;

constexpr std::size_t most_users_frames = 8;

template <class T = const void*>
T field(const void* object, std::size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), byte_at(object, offset), sizeof value);
  return value;
}

template <class Pointer>
void look_up(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
}

/// The standard library, installed packages and our own are not the user's.
bool is_users_file(const std::string& file) {
  return !file.starts_with("<frozen ") && file.find("/lib/python3") == std::string::npos &&
         file.find("/share/shmemlab/python/") == std::string::npos;
}

class Interpreter {
 public:
  explicit Interpreter(const Layout& layout) : layout_(layout) {
    look_up(this_thread_, "PyGILState_GetThisThreadState");
    look_up(line_at_, "PyCode_Addr2Line");
    look_up(copy_text_, "PyUnicode_AsWideChar");
    look_up(code_type_, "PyCode_Type");
  }

  const void* running_frames() {
    std::uint64_t key = 0;
    for_each_frame([&](const void* code, int position) {
      key = hash_of(key, address_of(code), position, field<std::uint64_t>(code, layout_.code_file),
                    field<std::uint64_t>(code, layout_.code_name));
    });
    if (key == 0) return nullptr;
    const void*& known = known_[hash_of(key, running_task->process->rank)];
    if (known == nullptr) known = define_script(describe_frames());
    return known;
  }

 private:
  template <class Action>
  void for_each_frame(const Action& action) const {
    const void* thread = this_thread_();
    const void* frame = thread != nullptr ? field(thread, layout_.thread_frame) : nullptr;
    if (frame != nullptr && layout_.c_frame_frame) frame = field(frame, *layout_.c_frame_frame);
    for (; frame != nullptr; frame = field(frame, layout_.frame_caller)) {
      const auto* code = reinterpret_cast<const void*>(
          align_down(field<std::uintptr_t>(frame, layout_.frame_code), object_alignment));
      // The interpreter puts a frame with no code where C calls Python.
      if (code == nullptr || field(code, object_type) != code_type_) continue;
      action(code, layout_.code_instructions
                       ? static_cast<int>(field<const std::byte*>(frame, layout_.frame_position) -
                                          byte_at(code, *layout_.code_instructions))
                       : field<int>(frame, layout_.frame_position) * layout_.position_unit);
    }
  }

  /// The user's innermost frames, or else the innermost of all.
  [[nodiscard]] std::vector<SourceFrame> describe_frames() const {
    std::vector<SourceFrame> frames;
    std::optional<SourceFrame> innermost;
    for_each_frame([&](const void* code, int position) {
      if (frames.size() == most_users_frames) return;
      const std::string file = text_of(field(code, layout_.code_file));
      if (file == "<shim>" || (innermost && !is_users_file(file))) return;
      const auto line = static_cast<unsigned>(std::max(line_at_(code, position), 0));
      const SourceFrame frame{text_of(field(code, layout_.code_name)),
                              place_text(std::filesystem::path(file).lexically_normal(), line),
                              is_users_file(file), true};
      if (frame.is_users) frames.push_back(frame);
      if (!innermost) innermost = frame;
    });
    if (frames.empty()) frames.push_back(innermost.value_or(SourceFrame{"?", "?"}));
    return frames;
  }

  /// Python keeps a file name's bytes that are not UTF-8 as lone surrogates.
  std::string text_of(const void* string) const {
    std::wstring wide(PATH_MAX, L'\0');
    wide.resize(static_cast<std::size_t>(std::max(copy_text_(string, wide.data(), PATH_MAX), 0L)));
    std::ranges::replace_if(
        wide, [](wchar_t each) { return each >= 0xd800 && each < 0xe000; }, L'?');
    std::string text;
    utf8::unchecked::utf32to8(wide.begin(), wide.end(), std::back_inserter(text));
    return text;
  }

  const Layout& layout_;
  const void* (*this_thread_)() = nullptr;
  int (*line_at_)(const void* code, int position) = nullptr;
  long (*copy_text_)(const void* string, wchar_t* buffer, long capacity) = nullptr;
  const void* code_type_ = nullptr;
  std::unordered_map<std::uint64_t, const void*> known_;
};

constinit Interpreter* interpreter = nullptr;

// A site is a return address, and so one past its instruction.
const void* add_frames(const void* return_address) {
  if (running_task == nullptr || running_task->light) return return_address;
  const void* script = interpreter->running_frames();
  const void* native = split_instruction(byte_at(return_address, 0) - 1).native;
  if (script == nullptr) return return_address;
  return byte_at(join_instruction({is_users_code(native) ? native : nullptr, script}), 1);
}

}  // namespace

void find_interpreter() {
  const char* (*version_of_python)() = nullptr;
  look_up(version_of_python, "Py_GetVersion");
  const std::string_view version = version_of_python != nullptr ? version_of_python() : "";
  if (version.find("free-threading") != std::string_view::npos) return;
  for (const Layout& layout : layouts) {
    if (!version.starts_with(layout.version)) continue;
    interpreter = new Interpreter(layout);
    add_script_to_site = add_frames;
  }
}

const void* frames_of(Task& task) {
  if (interpreter == nullptr || task.light) return nullptr;
  const OutsideEmulation restore_afterwards;
  this_job().image.enter(task);
  running_task = &task;
  return interpreter->running_frames();
}

}  // namespace shmemlab::sim::python
