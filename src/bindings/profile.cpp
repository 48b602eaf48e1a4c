#include "bindings/profile.h"

#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>

#include "bindings/trace.h"

namespace plait::bindings::profile {
namespace {

class Functions {
 public:
  Trace& add(nb::handle code) {
    if (Trace* known = find(code)) return *known;
    numbers_[definition_of(code)] = rows_.size();
    Trace& trace = rows_.emplace_back(code).trace;
    by_address_[code.ptr()] = {nb::borrow(code), &trace};
    return trace;
  }

  /// Also takes the code that is left of a function around its breaks. Null if it was not jitted.
  Trace* find(nb::handle code) {
    if (const auto known = by_address_.find(code.ptr()); known != by_address_.end())
      return known->second.trace;
    PyObject* number = PyDict_GetItem(numbers_.ptr(), definition_of(code).ptr());
    Trace* trace = number != nullptr ? &rows_[PyLong_AsSize_t(number)].trace : nullptr;
    by_address_[code.ptr()] = {nb::borrow(code), trace};
    return trace;
  }

  [[nodiscard]] nb::list describe() const {
    nb::list described;
    // By position, since another thread may add to them meanwhile.
    for (std::size_t k = 0; k < rows_.size(); ++k) {  // NOLINT(modernize-loop-convert)
      described.append(nb::make_tuple(rows_[k].code, rows_[k].trace.describe()));
    }
    return described;
  }

 private:
  struct Row {
    explicit Row(nb::handle first) : code(nb::borrow(first)) {}

    nb::object code;
    Trace trace{Trace::Purpose::Profiling};
  };
  struct Known {
    nb::object code;  ///< Keeps the address taken.
    Trace* trace;
  };

  static nb::tuple definition_of(nb::handle code) {
    return nb::make_tuple(code.attr("co_filename"), code.attr("co_firstlineno"), code.attr("co_qualname"));
  }

  std::deque<Row> rows_;
  nb::dict numbers_;  ///< Of the rows, by definition.
  std::unordered_map<PyObject*, Known> by_address_;
};

/// Shared with the calls that are under way. Not freed at exit, when the interpreter is gone.
std::shared_ptr<Functions>& functions = *new std::shared_ptr<Functions>;

/// A generator goes on after its call has returned, so only its frame tells whose a hook is.
Trace* trace_of_caller(Functions& known) {
  PyFrameObject* frame = PyEval_GetFrame();
  if (frame == nullptr) return nullptr;
  return known.find(nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame))));
}

}  // namespace

void start() {
  if (!has_started()) functions = std::make_shared<Functions>();
}

bool has_started() { return functions != nullptr; }

void add_function(nb::handle function) { functions->add(PyFunction_GET_CODE(function.ptr())); }

nb::object call(Callable& callable, nb::handle function, PyObject* const* arguments, std::size_t positional,
                PyObject* keywords) {
  const std::shared_ptr<Functions> known = functions;
  if (known == nullptr) return callable.call(arguments, positional, keywords);
  nb::object result;  // Outlives the scope, since the arrays in it are no temporaries.
  std::optional<Trace::Scope> scope;
  std::optional<Trace::Timed> timed;
  if (function.is_valid() && !Trace::is_explaining()) {
    Trace& trace = known->add(PyFunction_GET_CODE(function.ptr()));
    trace.note_call();
    scope.emplace(trace);
  } else if (Trace::current() != nullptr) {
    timed.emplace(Activity::Running);
  } else if (Trace* trace = trace_of_caller(*known)) {
    scope.emplace(*trace);
  }
  result = callable.call(arguments, positional, keywords);
  return result;
}

nb::list finish() { return has_started() ? std::exchange(functions, nullptr)->describe() : nb::list(); }

}  // namespace plait::bindings::profile
