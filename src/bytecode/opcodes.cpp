#include "bytecode/opcodes.h"

#include <algorithm>

namespace plait::bytecode {
namespace {

using enum Op;

constexpr std::string_view kAsync = "await or async";
constexpr std::string_view kClass = "a class statement";
constexpr std::string_view kImport = "an import statement";
constexpr std::string_view kMatch = "a match statement";
constexpr std::string_view kNamespace = "the body of a module or a class";
constexpr std::string_view kTemplate = "a t-string";
constexpr std::string_view kTry = "a try statement";
constexpr std::string_view kWith = "a with statement";

constexpr Opcode declined(std::string_view name, Op op, std::string_view construct) {
  return {name, op, Form::Plain, construct};
}

constexpr Opcode pair(std::string_view name, Op first, Op second) {
  return {name, first, Form::Pair, {}, second};
}

// Specialised and instrumented opcodes need no rows, since `co_code` never has them.
constexpr Opcode kOpcodes[] = {
    // Bookkeeping
    {"COPY_FREE_VARS", Nop},
    {"MAKE_CELL", Nop},
    {"NOP", Nop},
    {"NOT_TAKEN", Nop},
    {"PRECALL", Nop},
    {"RESUME", Nop},

    // Variables
    {"DELETE_DEREF", DeleteLocal},
    {"DELETE_FAST", DeleteLocal},
    {"DELETE_GLOBAL", DeleteGlobal},
    {"LOAD_CLOSURE", LoadCell},
    {"LOAD_DEREF", LoadLocal},
    {"LOAD_FAST", LoadLocal},
    {"LOAD_FAST_AND_CLEAR", SaveLocal},
    {"LOAD_FAST_BORROW", LoadLocal},
    {"LOAD_FAST_CHECK", LoadLocal},
    {"LOAD_GLOBAL", LoadGlobal, Form::LoadGlobal},
    {"STORE_DEREF", StoreLocal},
    {"STORE_FAST", StoreLocal},
    {"STORE_GLOBAL", StoreGlobal},
    pair("LOAD_FAST_BORROW_LOAD_FAST_BORROW", LoadLocal, LoadLocal),
    pair("LOAD_FAST_LOAD_FAST", LoadLocal, LoadLocal),
    pair("STORE_FAST_LOAD_FAST", StoreLocal, LoadLocal),
    pair("STORE_FAST_STORE_FAST", StoreLocal, StoreLocal),
    declined("DELETE_NAME", DeleteGlobal, kNamespace),
    declined("LOAD_CLASSDEREF", LoadLocal, kNamespace),
    declined("LOAD_FROM_DICT_OR_DEREF", LoadLocal, kNamespace),
    declined("LOAD_FROM_DICT_OR_GLOBALS", LoadGlobal, kNamespace),
    declined("LOAD_LOCALS", Other, kNamespace),
    declined("LOAD_NAME", LoadGlobal, kNamespace),
    declined("PRINT_EXPR", Other, kNamespace),
    declined("SETUP_ANNOTATIONS", Other, kNamespace),
    declined("STORE_NAME", StoreGlobal, kNamespace),

    // Constants and the stack
    {"COPY", Copy},
    {"LOAD_ASSERTION_ERROR", LoadAssertionError},
    {"LOAD_COMMON_CONSTANT", LoadCommonConstant},
    {"LOAD_CONST", LoadConstant},
    {"LOAD_SMALL_INT", LoadInt},
    {"POP_TOP", Pop},
    {"PUSH_NULL", PushNull},
    {"SWAP", Swap},

    // Operators
    {"BINARY_OP", Binary, Form::BinaryOperator},
    {"CALL_INTRINSIC_1", Other, Form::Intrinsic},
    {"COMPARE_OP", Compare, Form::Comparison},
    {"CONTAINS_OP", Compare, Form::Membership},
    {"IS_OP", Compare, Form::Identity},
    {"TO_BOOL", ToBool},
    {"UNARY_INVERT", Invert},
    {"UNARY_NEGATIVE", Negative},
    {"UNARY_NOT", Not},
    {"UNARY_POSITIVE", Positive},
    declined("CALL_INTRINSIC_2", Other, "a generic definition, or except*"),

    // Parts of objects
    {"BINARY_SLICE", LoadItem, Form::Slice},
    {"BINARY_SUBSCR", LoadItem},
    {"DELETE_ATTR", DeleteAttribute},
    {"DELETE_SUBSCR", DeleteItem},
    {"LOAD_ATTR", LoadAttribute, Form::LoadAttribute},
    {"LOAD_METHOD", LoadAttribute, Form::LoadMethod},
    {"LOAD_SUPER_ATTR", LoadSuperAttribute, Form::LoadSuperAttribute},
    {"STORE_ATTR", StoreAttribute},
    {"STORE_SLICE", StoreItem, Form::Slice},
    {"STORE_SUBSCR", StoreItem},

    // Displays
    {"BUILD_CONST_KEY_MAP", BuildDictWithKeys},
    {"BUILD_LIST", BuildList},
    {"BUILD_MAP", BuildDict},
    {"BUILD_SET", BuildSet},
    {"BUILD_SLICE", BuildSlice},
    {"BUILD_STRING", BuildString},
    {"BUILD_TUPLE", BuildTuple},
    {"CONVERT_VALUE", Convert},
    {"DICT_MERGE", AddEntries},
    {"DICT_UPDATE", AddEntries},
    {"FORMAT_SIMPLE", Format},
    {"FORMAT_VALUE", Format},
    {"FORMAT_WITH_SPEC", Format, Form::FormatWithSpec},
    {"LIST_APPEND", Append},
    {"LIST_EXTEND", Extend},
    {"LIST_TO_TUPLE", ListToTuple},
    {"MAP_ADD", AddEntry},
    {"SET_ADD", Append},
    {"SET_UPDATE", Extend},
    {"UNPACK_EX", UnpackAround},
    {"UNPACK_SEQUENCE", Unpack},
    declined("BUILD_INTERPOLATION", Other, kTemplate),
    declined("BUILD_TEMPLATE", Other, kTemplate),

    // Functions and generators
    {"CALL", Call},
    {"CALL_FUNCTION_EX", CallUnpacking, Form::CallUnpacking},
    {"CALL_KW", CallWithKeywords},
    {"CLEANUP_THROW", Cleanup},
    {"END_SEND", Nop},
    {"GET_YIELD_FROM_ITER", Delegate},
    {"KW_NAMES", KeywordNames},
    {"MAKE_FUNCTION", MakeFunction},
    {"RETURN_GENERATOR", StartGenerator},
    {"SEND", Send, Form::Forward},
    {"SET_FUNCTION_ATTRIBUTE", SetFunctionAttribute},
    {"YIELD_VALUE", Yield},
    declined("ASYNC_GEN_WRAP", Other, kAsync),
    declined("BEFORE_ASYNC_WITH", OtherCall, kAsync),
    declined("END_ASYNC_FOR", Other, kAsync),
    declined("GET_AITER", OtherCall, kAsync),
    declined("GET_ANEXT", OtherCall, kAsync),
    declined("GET_AWAITABLE", OtherCall, kAsync),

    // Control
    {"END_FOR", Nop, Form::EndFor},
    {"FOR_ITER", Iterate, Form::ForIterator},
    {"GET_ITER", Nop, Form::GetIterator},
    {"JUMP_BACKWARD", Jump, Form::Backward},
    {"JUMP_BACKWARD_NO_INTERRUPT", Jump, Form::Backward},
    {"JUMP_FORWARD", Jump, Form::Forward},
    {"JUMP_IF_FALSE_OR_POP", JumpIfFalse, Form::ForwardOrPop},
    {"JUMP_IF_TRUE_OR_POP", JumpIfTrue, Form::ForwardOrPop},
    {"POP_ITER", Pop, Form::PopIterator},
    {"POP_JUMP_BACKWARD_IF_FALSE", JumpIfFalse, Form::Backward},
    {"POP_JUMP_BACKWARD_IF_NONE", JumpIfTrue, Form::BackwardOnNone},
    {"POP_JUMP_BACKWARD_IF_NOT_NONE", JumpIfFalse, Form::BackwardOnNone},
    {"POP_JUMP_BACKWARD_IF_TRUE", JumpIfTrue, Form::Backward},
    {"POP_JUMP_FORWARD_IF_FALSE", JumpIfFalse, Form::Forward},
    {"POP_JUMP_FORWARD_IF_NONE", JumpIfTrue, Form::ForwardOnNone},
    {"POP_JUMP_FORWARD_IF_NOT_NONE", JumpIfFalse, Form::ForwardOnNone},
    {"POP_JUMP_FORWARD_IF_TRUE", JumpIfTrue, Form::Forward},
    {"POP_JUMP_IF_FALSE", JumpIfFalse, Form::Forward},
    {"POP_JUMP_IF_NONE", JumpIfTrue, Form::ForwardOnNone},
    {"POP_JUMP_IF_NOT_NONE", JumpIfFalse, Form::ForwardOnNone},
    {"POP_JUMP_IF_TRUE", JumpIfTrue, Form::Forward},
    {"RAISE_VARARGS", Raise},
    {"RERAISE", Reraise},
    {"RETURN_CONST", Return, Form::ReturnConstant},
    {"RETURN_VALUE", Return},

    // Other statements
    declined("BEFORE_WITH", OtherCall, kWith),
    declined("CHECK_EG_MATCH", Other, kTry),
    declined("CHECK_EXC_MATCH", Other, kTry),
    declined("GET_LEN", Other, kMatch),
    declined("IMPORT_FROM", Other, kImport),
    declined("IMPORT_NAME", Other, kImport),
    declined("IMPORT_STAR", Other, kImport),
    declined("LOAD_BUILD_CLASS", Other, kClass),
    declined("LOAD_SPECIAL", Other, kWith),
    declined("MATCH_CLASS", Other, kMatch),
    declined("MATCH_KEYS", Other, kMatch),
    declined("MATCH_MAPPING", Other, kMatch),
    declined("MATCH_SEQUENCE", Other, kMatch),
    declined("POP_EXCEPT", Other, kTry),
    declined("PREP_RERAISE_STAR", Other, kTry),
    declined("PUSH_EXC_INFO", Other, kTry),
    declined("WITH_EXCEPT_START", OtherCall, kWith),
};

}  // namespace

const Opcode* find_opcode(std::string_view name) {
  const auto* found = std::ranges::find(kOpcodes, name, &Opcode::name);
  return found == std::end(kOpcodes) ? nullptr : found;
}

}  // namespace plait::bytecode
