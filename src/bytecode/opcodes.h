// What each opcode of CPython 3.11 to 3.15 does, in terms of one set of operations.
#pragma once

#include <cstdint>
#include <string_view>

namespace plait::bytecode {

/// Each comment gives the meaning of the operand. The stack is CPython's own.
enum class Op : std::uint8_t {
  Nop,
  Other,      ///< Touches no variable. `Opcode::construct` says what it is part of.
  OtherCall,  ///< The same, but hands control to other code.

  // Variables
  LoadLocal,  ///< A slot, which may hold a cell; so too the next four.
  StoreLocal,
  DeleteLocal,
  LoadCell,    ///< Pushes the cell itself, for a closure.
  SaveLocal,   ///< Moves the slot's content to the stack, for the length of an inlined comprehension.
  LoadGlobal,  ///< An index into the names; so too the next two, and attributes.
  StoreGlobal,
  DeleteGlobal,

  // Constants and the stack
  LoadConstant,  ///< An index into the constants.
  LoadCommonConstant,
  LoadInt,
  LoadNone,
  LoadAssertionError,
  PushNull,
  Pop,
  Copy,  ///< How deep, counting the top as 1; so too the next.
  Swap,

  // Operators
  Positive,
  Negative,
  Invert,
  Not,
  ToBool,
  Binary,  ///< A `syntax::BinaryOperator`; so too the next.
  InPlace,
  Compare,  ///< A `syntax::CompareOperator`.

  // Parts of objects. An operation on an item takes its key, or if the operand is 1, the bounds of a slice.
  LoadAttribute,
  StoreAttribute,
  DeleteAttribute,
  LoadSuperAttribute,  ///< Twice the index of the name, plus 1 if `super` was given arguments.
  LoadItem,
  StoreItem,
  DeleteItem,

  // Displays
  BuildTuple,  ///< How many items; so too the other builders, and `Unpack`.
  BuildList,
  BuildSet,
  BuildDict,
  BuildDictWithKeys,  ///< The keys are a constant tuple.
  BuildSlice,
  BuildString,
  Append,  ///< How deep the list, set or dict lies once the operands are gone; so too the next three.
  Extend,
  AddEntry,
  AddEntries,
  ListToTuple,
  Convert,  ///< 1 to 3, for `!s`, `!r` and `!a`.
  Format,   ///< A conversion or 0, plus 4 if there is a format.
  Unpack,
  UnpackAround,  ///< How many targets come before the starred one, plus 256 times how many after.

  // Functions
  KeywordNames,          ///< A constant with the keywords of the next call.
  Call,                  ///< How many arguments; so too the next.
  CallWithKeywords,      ///< Their names are on the stack.
  CallUnpacking,         ///< 1 if there is an item for `**`, which may be null.
  MakeFunction,          ///< The attributes that are on the stack, as bits.
  SetFunctionAttribute,  ///< One such bit.
  StartGenerator,        ///< Pushes what the first `next` sends.
  Yield,
  Delegate,  ///< Gets the iterator of a `yield from`.

  // Control. A target is the index of an instruction.
  Jump,
  JumpIfTrue,  ///< Pops what it tests; so too the next.
  JumpIfFalse,
  Iterate,  ///< Pushes the next item, or else jumps. The operand is 1 if it then pops the iterator.
  Send,     ///< Jumps when the delegate is done.
  Return,
  Raise,  ///< How many operands.
  Reraise,
  Cleanup,  ///< Part of a handler that CPython adds to a generator by itself.

  // What only the reader makes, out of several of the above.
  Collect,  ///< Starts a comprehension. The operand is the `Op` that would build its empty result.
  Link,     ///< A `Compare` that is not the last of its chain. It jumps if the chain fails there.
  YieldFrom,
  Branch,  ///< Either conditional jump.
};

/// How an instruction becomes operations, where it is not one with the operand as it stands.
enum class Form : std::uint8_t {
  Plain,
  Forward,  ///< The operand is the distance of a jump.
  Backward,
  Slice,  ///< The operand becomes 1.
  Pair,   ///< Two operations, with four bits of the operand each.
  LoadGlobal,
  LoadAttribute,
  LoadMethod,
  LoadSuperAttribute,
  ReturnConstant,
  BinaryOperator,
  Comparison,
  Identity,
  Membership,
  Intrinsic,
  FormatWithSpec,
  CallUnpacking,
  ForwardOrPop,  ///< Keeps what it tests if it jumps.
  ForwardOnNone,
  BackwardOnNone,
  GetIterator,
  ForIterator,
  EndFor,
  PopIterator,
};

struct Opcode {
  std::string_view name;
  Op op;
  Form form = Form::Plain;
  std::string_view construct;  ///< If the reader declines it: what it is part of, for a message.
  Op second = Op::Nop;         ///< Of a `Pair`.
};

/// The row for an opcode by CPython's name for it, or null.
const Opcode* find_opcode(std::string_view name);

}  // namespace plait::bytecode
