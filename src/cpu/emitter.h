// Statements as LLVM instructions.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cpu/emit.h"
#include "cpu/polls.h"
#include "cpu/values.h"

namespace plait::cpu {

using Procedures = std::map<ir::Label, llvm::Function*>;

class Emitter {
 public:
  Emitter(llvm::Function* function, Convention convention, const Procedures& procedures);

  /// The function's own body, or else that of one of its procedures.
  void emit(const ir::Function& function, const ir::Procedure* procedure = nullptr);

 private:
  struct Destination {
    llvm::BasicBlock* block;
    const ir::Values* variables;
    std::vector<llvm::PHINode*> phis;
    llvm::PHINode* counter = nullptr;
  };

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(b_.getContext(), "", function_); }
  llvm::Value* the_call() { return function_->getArg(2); }
  llvm::Value* slot(llvm::Value* slots, std::size_t number) {
    return b_.CreateConstGEP1_64(b_.getInt64Ty(), slots, number);
  }

  llvm::Value* field(llvm::Value* record, std::size_t offset) {
    return b_.CreatePtrAdd(record, b_.getInt64(offset));
  }

  // Passing values, and leaving (emit.cpp).

  // Memory holds a bool as a byte, and promises no alignment.
  llvm::Value* read(llvm::Type* type, llvm::Value* address);
  void write(llvm::Value* value, llvm::Value* address);
  void receive(llvm::Value* slots, std::span<const ir::Value> variables, bool data_only = false);
  Parts parts_of(const ir::Values& values, bool data_only = false);
  void send(llvm::Value* slots, const Parts& parts);
  /// Puts values where a routine can read them, with `room` slots after them for its results.
  llvm::Value* marshal(const Parts& parts, std::size_t room = 0);
  void unless(llvm::Value* condition, const std::function<void()>& leave);
  void fail_unless(llvm::Value* condition, std::int64_t status);
  /// Calls a routine that returns a C++ bool.
  llvm::Value* succeeds(const std::string& name, llvm::ArrayRef<llvm::Value*> arguments);

  // Control flow and calls (emit.cpp).

  void block(const ir::Block& statements);
  Destination& declare(ir::Label label, const ir::Values& variables);
  Destination& declare_head(const ir::Loop& loop);
  void transfer(const Destination& destination, const ir::Values& values, llvm::Value* count);
  void emit(const ir::If& branch);
  void emit(const ir::Scope& scope);
  void emit(const ir::Loop& loop);
  /// Of a counted loop, from its head until the counter reaches `end`.
  void emit_trips(const ir::Loop& loop, const Destination& head, llvm::Value* end,
                  const std::function<void()>& before_each);
  void emit(const ir::Jump& jump);
  void emit(const ir::Leave& leave);
  void emit(const ir::Check& check);
  void emit(const ir::Procedure& procedure);
  void emit(const ir::Invoke& invoke);
  void emit(const ir::CallOut& call);
  void emit(const ir::Launch& launch);

  // Interrupts (emit_polls.cpp).

  llvm::Value* the_watch();
  void poll(ir::Location location, llvm::Value* is_between_trips = nullptr);
  void poll_between_trips(const ir::Loop& loop, ir::Location location);
  void emit_in_strips(const ir::Loop& loop, std::int64_t length);

  // Tables and arrays (emit_memory.cpp).

  void emit(const ir::NewIdentity& identity);
  void emit(const ir::NewTable& table);
  void emit(const ir::PutRow& put);
  void emit(const ir::MoveRow& move);
  void emit(const ir::GetRow& get);
  void emit(const ir::Reshape& reshape);
  void emit(const ir::Allocate& allocate);
  /// These two give the data and the owner.
  Parts allocate_in_frame(std::int64_t bytes);
  Parts allocate_on_heap(const ir::Allocate& allocate);
  void emit(const ir::Count& count);
  void emit(const ir::Gemm& gemm);
  void emit(const ir::Load& load);
  void emit(const ir::Store& store);
  void emit_save(const ir::CallOut& save);
  llvm::Value* address(ir::Value array, ir::Value offset);

  llvm::IRBuilder<> b_;
  ValueEmitter values_;
  Convention convention_;
  llvm::Function* function_;
  const Procedures& procedures_;
  llvm::AllocaInst* scratch_ = nullptr;
  ir::ValueMap<std::int64_t> frame_arrays_;
  std::map<ir::Label, Destination> labels_;
  std::map<ir::Label, Polling> polls_;
  bool is_procedure_ = false;
  ir::Location location_;  ///< Of the latest statement.
};

}  // namespace plait::cpu
