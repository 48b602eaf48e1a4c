#pragma once

#include <functional>
#include <list>

#include "graph/builder.h"

namespace plait::graph {

/// The functions that are compiled once for each signature, as against inlined at each call.
class Procedures {
 public:
  /// Runs a function on its arguments. Its paths must end, and those that return jump to the join.
  using Body = std::function<void(Builder::Join& returns, const Objects& arguments)>;

  explicit Procedures(Builder& builder) : b_(builder) {}

  /// Calls the procedure for this code and the forms of these arguments, building it if there is none. The
  /// body may call it in its turn: it is then built again until the type of its result is stable.
  Object invoke(int code, const Objects& arguments, const Body& body);

  /// Tells apart the procedures that may be being built; 0 outside any.
  [[nodiscard]] int present() const { return present_; }
  /// Adds the procedures to the function, once all else has been built.
  void finish();

 private:
  using Signature = std::pair<int, Form>;
  struct Entry {
    int signature;
    int epoch = 0;  ///< Of the memory, when its building began.
    bool is_open = true;
    bool is_reentered = false;
    std::optional<Object> result;  ///< A pattern. Absent if it never returns.
    Journal::Written written;
    ir::Procedure statement;
  };

  int number_of(const Signature& signature);
  Entry& build(int signature, const Body& body);
  /// Whether what the procedure's calls of itself assumed has turned out to hold.
  bool attempt(Entry& entry, const Body& body);

  Builder& b_;
  std::vector<Signature> signatures_;
  std::list<Entry> entries_;
  int present_ = 0;
};

}  // namespace plait::graph
