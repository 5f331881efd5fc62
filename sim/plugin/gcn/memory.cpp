// Finds the address, the size and the cache bits of a load, a store or an atomic, in each of the
// ways that programs write one. sim/instructions/memory.hip makes the access.

#include <llvm/ADT/StringSwitch.h>

#include "sim/abi/cache_bits.hpp"
#include "sim/plugin/gcn/lowering.hpp"

namespace shmemlab::plugin::gcn {
namespace {

using namespace llvm;
namespace cache = sim::abi::cache;

struct Target {
  Value* address;
  Value* room;  ///< The bytes there that are within bounds.
  Value* policy;
};

class Memory {
 public:
  Memory(Bits& bits, Library& library) : bits_(bits), library_(library) {}

  Target anywhere(Value* base, Value* offset, unsigned policy) {
    return {bits_.CreatePtrAdd(bits_.as(base, bits_.getPtrTy()), offset), bits_.getInt32(~0U),
            bits_.getInt32(policy)};
  }

  /// `index` is null in a raw buffer.
  Target in_buffer(Value* resource, Value* index, Value* offset, Value* scalar_offset,
                   Value* policy) {
    if (bits_.width_of(resource->getType()) != 128) refuse("a buffer resource has 128 bits");
    Value* is_indexed = bits_.getInt1(index != nullptr);
    if (index == nullptr) index = bits_.getInt32(0);
    return {library_.call(bits_, "buffer_address", {resource, index, offset, scalar_offset}),
            library_.call(bits_, "buffer_room", {resource, is_indexed, index, offset}), policy};
  }

  Value* load(const Target& from, Type* type, bool is_volatile = false) {
    return bits_.as(library_.call(bits_, is_volatile ? "volatile_load" : "load",
                                  {from.address, from.room, from.policy, size_of(type)}),
                    type);
  }

  Value* store(const Target& to, Value* data) {
    return library_.call(bits_, "store",
                         {to.address, to.room, to.policy, size_of(data->getType()), data});
  }

  /// Takes the names of any generation, and LLVM's. `width` counts where the name has no type.
  Function& find_atomic(StringRef name, unsigned width) {
    const StringRef modern = StringSwitch<StringRef>(name)
                                 .Case("add", "add_u")
                                 .Case("sub", "sub_u")
                                 .Case("inc", "inc_u")
                                 .Case("dec", "dec_u")
                                 .Case("smin", "min_i")
                                 .Case("smax", "max_i")
                                 .Case("umin", "min_u")
                                 .Case("umax", "max_u")
                                 .Case("and", "and_b")
                                 .Case("or", "or_b")
                                 .Case("xor", "xor_b")
                                 .Case("swap", "swap_b")
                                 .Case("cmpswap", "cmpswap_b")
                                 .Case("fadd", "add_f")
                                 .Case("fmin", "min_f")
                                 .Case("fmax", "max_f")
                                 .Default("");
    Function* found = modern.empty() ? library_.find_instruction("atomic_" + name)
                                     : library_.find_instruction("atomic_" + modern + Twine(width));
    if (found == nullptr) refuse("there is no such atomic");
    return *found;
  }

  static std::size_t values_of(const Function& atomic) { return atomic.arg_size() - 3; }

  /// A compare-and-swap has the new value first.
  Value* update(Function& atomic, const Target& at, ArrayRef<Value*> values) {
    SmallVector<Value*> arguments{at.address, at.room, at.policy};
    arguments.append(values.begin(), values.end());
    return call_with_bits(bits_, atomic, arguments);
  }

 private:
  Value* size_of(Type* type) {
    const unsigned width = bits_.width_of(type);
    if (!is_contained({8U, 16U, 32U, 64U, 96U, 128U}, width))
      refuse("no access has " + Twine(width) + " bits");
    return bits_.getInt32(width / 8);
  }

  Bits& bits_;
  Library& library_;
};

/// A memory instruction of an `asm` statement.
class MemoryLine {
 public:
  MemoryLine(const Line& line, StringRef space)
      : line_(line),
        operands_(line.operands),
        bits_(line.bits),
        memory_(line.bits, line.library),
        space_(space) {}

  /// `name` is the mnemonic after its space. Returns false if it is not of an access.
  bool lower(StringRef name) {
    if (space_ == "ds") return lower_shared(name);
    policy_ = take_cache_bits(operands_);
    if (name.consume_front("load_")) {
      expect(1);
      write_loaded(name, load(target(1), type_named(name)));
    } else if (name.consume_front("store_")) {
      expect(1);
      const bool is_data_first = space_ == "buffer" || space_ == "s";
      memory_.store(target(is_data_first ? 1 : 0, 2), stored(name, is_data_first ? 0 : 1));
    } else if (name.consume_front("atomic_") && space_ != "s") {
      lower_atomic(name);
    } else {
      return false;
    }
    return true;
  }

 private:
  Value* read(std::size_t operand, Type* type) {
    return line_.registers.read(operands_[operand], type);
  }
  Value* word(std::size_t operand) { return read(operand, bits_.getInt32Ty()); }
  Value* wide(Value* word) { return bits_.CreateZExt(word, bits_.getInt64Ty()); }

  Value* load(const Target& from, Type* type) {
    return memory_.load(from, type, line_.is_volatile && policy_ == 0);
  }

  void expect(std::size_t others) const {
    operands_.expect(others + (space_ == "flat" ? 1 : space_ == "buffer" ? 3 : 2));
  }

  Type* type_named(StringRef name) {
    name.consume_back("_d16_hi") || name.consume_back("_d16") || name.consume_front("d16_hi_") ||
        name.consume_front("d16_");
    const unsigned width = StringSwitch<unsigned>(name)
                               .Cases("byte", "ubyte", "sbyte", "b8", "u8", "i8", 8)
                               .Cases("short", "ushort", "sshort", "b16", "u16", "i16", 16)
                               .Cases("dword", "b32", 32)
                               .Cases("dwordx2", "b64", 64)
                               .Cases("dwordx3", "b96", 96)
                               .Cases("dwordx4", "b128", 128)
                               .Default(0);
    if (width == 0) refuse("it is not supported");
    return bits_.getIntNTy(width);
  }

  /// The forms with `d16` move half of a register.
  Value* stored(StringRef name, std::size_t operand) {
    if (!name.contains("d16_hi")) return read(operand, type_named(name));
    return bits_.field(word(operand), 16, type_named(name));
  }

  void write_loaded(StringRef name, Value* value) {
    const bool has_sign = name.starts_with("sbyte") || name.starts_with("sshort") ||
                          name.starts_with("i") || name.ends_with("_i8");
    if (has_sign) value = bits_.CreateSExt(value, bits_.getInt32Ty());
    if (name.contains("d16")) {
      value =
          bits_.with_field(line_.registers.old_value(operands_[0], bits_.getInt32Ty()),
                           name.contains("d16_hi") ? 16 : 0, bits_.as(value, bits_.getInt16Ty()));
    }
    line_.registers.write(operands_[0], value);
  }

  /// The address starts at operand `first`. In a global instruction, data may come before its base.
  Target target(std::size_t first, std::size_t distance_to_base = 1) {
    Value* offset = operands_.take_number("offset");
    if (space_ == "buffer") return target_in_buffer(first, offset);
    if (space_ == "s") {
      offset = bits_.CreateAdd(offset, wide(word(first + 1)));
    } else if (const std::size_t base = first + distance_to_base;
               space_ == "global" && operands_[base].kind != Operand::Kind::off) {
      offset = bits_.CreateAdd(offset, wide(word(first)));
      first = base;
    }
    return memory_.anywhere(read(first, bits_.getPtrTy()), offset, policy_);
  }

  Target target_in_buffer(std::size_t first, Value* immediate) {
    Value* index = operands_.take("idxen") ? word(first) : nullptr;
    Value* offset = bits_.as(immediate, bits_.getInt32Ty());
    if (operands_.take("offen")) {
      offset = bits_.CreateAdd(offset, bits_.field(read(first, bits_.getInt64Ty()),
                                                   index != nullptr ? 32 : 0, bits_.getInt32Ty()));
    }
    const bool has_no_offset = operands_[first + 2].file == "null";
    return memory_.in_buffer(read(first + 1, FixedVectorType::get(bits_.getInt32Ty(), 4)), index,
                             offset, has_no_offset ? bits_.getInt32(0) : word(first + 2),
                             bits_.getInt32(policy_));
  }

  void lower_atomic(StringRef name) {
    const unsigned width = name.consume_back("_x2") ? 64 : 32;
    Function& atomic = memory_.find_atomic(name, width);
    const bool returns = (policy_ & cache::sc0) != 0;
    // A buffer's atomic returns the old value in the register of its data.
    const bool in_buffer = space_ == "buffer";
    const std::size_t address = in_buffer || returns ? 1 : 0;
    expect(returns && !in_buffer ? 2 : 1);
    Type* type = atomic.getReturnType();
    const unsigned each = bits_.width_of(type);
    Value* data =
        read(in_buffer ? 0 : address + 1, bits_.getIntNTy(each * Memory::values_of(atomic)));
    SmallVector<Value*, 2> values;
    for (unsigned i = 0; i < Memory::values_of(atomic); ++i)
      values.push_back(bits_.field(data, i * each, type));
    Value* old = memory_.update(atomic, target(address, 2), values);
    if (returns)
      line_.registers.write(operands_[0], in_buffer ? bits_.with_field(data, 0, old) : old);
  }

  Target in_shared(std::size_t operand, Value* offset) {
    Value* address = bits_.CreateAdd(read(operand, bits_.getInt64Ty()), offset);
    return memory_.anywhere(line_.library.call(bits_, "shared_address", address), bits_.getInt64(0),
                            policy_);
  }

  bool lower_shared(StringRef name) {
    if (name.contains("permute") || name.starts_with("swizzle")) return false;
    const bool loads = name.consume_front("read") || name.consume_front("load");
    if (!loads && !name.consume_front("write") && !name.consume_front("store")) {
      lower_shared_atomic(name);
      return true;
    }
    if (name.consume_front("2") || name.consume_front("_2addr")) {
      lower_shared_pair(name, loads);
      return true;
    }
    name.consume_front("_");
    operands_.expect(2);
    const Target place = in_shared(loads ? 1 : 0, operands_.take_number("offset"));
    if (loads) {
      write_loaded(name, load(place, type_named(name)));
    } else {
      memory_.store(place, stored(name, 1));
    }
    return true;
  }

  /// Two offsets count elements, or 64 of them.
  void lower_shared_pair(StringRef name, bool loads) {
    const unsigned scale = name.consume_front("st64") || name.consume_front("_stride64") ? 64 : 1;
    Type* type = type_named(name.substr(1));
    const unsigned width = bits_.width_of(type);
    operands_.expect(loads ? 2 : 3);
    Value* both = bits_.getIntN(2 * width, 0);
    for (const unsigned i : {0U, 1U}) {
      Value* offset = bits_.CreateMul(operands_.take_number(i == 0 ? "offset0" : "offset1"),
                                      bits_.getInt64(scale * width / 8));
      if (loads) {
        both = bits_.with_field(both, i * width, load(in_shared(1, offset), type));
      } else {
        memory_.store(in_shared(0, offset), read(1 + i, type));
      }
    }
    if (loads) line_.registers.write(operands_[0], both);
  }

  void lower_shared_atomic(StringRef name) {
    auto [operation, type] = name.rsplit('_');
    const bool returns = operation.consume_back("_rtn");
    const StringRef known = StringSwitch<StringRef>(operation)
                                .Cases("wrxchg", "storexchg", "swap")
                                .Cases("cmpst", "cmpstore", "cmpswap")
                                .Default(operation);
    Function& atomic = memory_.find_atomic((known + "_" + type).str(), 0);
    const std::size_t address = returns ? 1 : 0;
    operands_.expect(address + 1 + Memory::values_of(atomic));
    SmallVector<Value*, 2> values;
    for (std::size_t i = address + 1; i < operands_.size(); ++i)
      values.push_back(read(i, atomic.getReturnType()));
    if (operation == "cmpst") std::ranges::reverse(values);
    Value* old =
        memory_.update(atomic, in_shared(address, operands_.take_number("offset")), values);
    if (returns) line_.registers.write(operands_[0], old);
  }

  const Line& line_;
  Operands& operands_;
  Bits& bits_;
  Memory memory_;
  StringRef space_;
  unsigned policy_ = 0;
};

/// The arguments from `first` on are the resource, an index if the buffer has records, two offsets
/// and the cache bits.
Target target_of(IntrinsicCall& call, Memory& memory, std::size_t first, bool has_index) {
  call.expect(first + (has_index ? 5 : 4));
  const ArrayRef<Value*> last = ArrayRef(call.arguments).take_back(3);
  return memory.in_buffer(call.arguments[first], has_index ? call.arguments[first + 1] : nullptr,
                          last[0], last[1], last[2]);
}

/// (resource, shared memory, bytes, offset, scalar offset, offset for both, cache bits)
Value* load_to_shared(IntrinsicCall& call, Memory& memory) {
  call.expect(7);
  const ArrayRef<Value*> its = call.arguments;
  Type* word = call.bits.getInt32Ty();
  Value* offset = call.bits.CreateAdd(call.bits.as(its[3], word), call.bits.as(its[5], word));
  const Target from = memory.in_buffer(its[0], nullptr, offset, its[4], its[6]);
  return call.library.call(call.bits, "load_to_shared",
                           {from.address, from.room, from.policy, its[2], its[1], its[5]});
}

}  // namespace

unsigned take_cache_bits(Operands& operands) {
  unsigned policy = 0;
  if (operands.take("sc0") || operands.take("glc")) policy |= cache::sc0;
  if (operands.take("sc1") || operands.take("scc")) policy |= cache::sc1;
  for (const char* hint : {"nt", "slc", "dlc", "nv"}) operands.take(hint);
  if (const std::optional<Modifier> hint = operands.take("th");
      hint && hint->word.ends_with("RETURN"))
    policy |= cache::sc0;
  if (const std::optional<Modifier> scope = operands.take("scope")) {
    const int number = StringSwitch<int>(scope->word)
                           .Case("SCOPE_CU", 0)
                           .Case("SCOPE_SE", 1)
                           .Case("SCOPE_DEV", 2)
                           .Case("SCOPE_SYS", 3)
                           .Default(-1);
    if (number < 0) refuse("there is no such scope");
    policy |= static_cast<unsigned>(number) << cache::scope_shift;
  }
  return policy;
}

bool lower_memory(const Line& line) {
  const auto [space, name] = line.mnemonic.split('_');
  return is_contained({"global", "flat", "buffer", "s", "ds"}, space) &&
         MemoryLine(line, space).lower(name);
}

Value* lower_buffer_intrinsic(IntrinsicCall& call) {
  StringRef name = call.name;
  const bool has_index = name.consume_front("struct_");
  if (!has_index && !name.consume_front("raw_")) return nullptr;
  name.consume_front("ptr_");
  if (!name.consume_front("buffer_") || name.contains("format")) return nullptr;
  Memory memory(call.bits, call.library);
  if (name == "load_lds") return has_index ? nullptr : load_to_shared(call, memory);
  if (name.starts_with("load"))
    return memory.load(target_of(call, memory, 0, has_index), call.result_type);
  if (name.starts_with("store")) {
    const Target to = target_of(call, memory, 1, has_index);
    return memory.store(to, call.arguments.front());
  }
  if (!name.consume_front("atomic_") || call.arguments.empty()) return nullptr;
  const auto [operation, type] = name.split('_');
  Function& atomic = memory.find_atomic(operation == "fadd" && type.starts_with("v2")
                                            ? "pk_add_" + type.substr(2).str()
                                            : operation.str(),
                                        call.bits.width_of(call.arguments.front()->getType()));
  const std::size_t count = Memory::values_of(atomic);
  const Target at = target_of(call, memory, count, has_index);
  return memory.update(atomic, at, ArrayRef(call.arguments).take_front(count));
}

}  // namespace shmemlab::plugin::gcn
