#pragma once

#include <nanobind/nanobind.h>

#include <map>
#include <unordered_map>
#include <vector>

#include "bindings/codes.h"
#include "calls/world.h"

namespace plait::bindings {

/// Shows live Python objects to the call analysis, and keeps them alive. Needs the GIL.
class PythonWorld : public calls::World {
 public:
  enum class Depth : std::uint8_t {
    /// Reads containers of any size, and finds the methods that an object gives access to.
    Thorough,
    /// Takes the contents of long containers as unknown, and leaves methods to `CallGraph::connect`.
    Quick,
  };

  /// A variable whose present value was read.
  struct Assumption {
    const char* kind;     ///< "global", "cell" or "attribute".
    calls::Object owner;  ///< The globals, the cell or the module.
    std::string name;
    nanobind::object value;
  };

  /// `follow` is called with plain Python functions.
  PythonWorld(PythonCodes& codes, nanobind::object follow, Depth depth);

  calls::Object add(nanobind::handle object);
  /// Requires: `object` is neither `Unknown` nor `Data`.
  nanobind::handle operator[](calls::Object object) const {
    return objects_[static_cast<std::size_t>(object)];
  }

  /// In the order of their first use.
  [[nodiscard]] const std::vector<Assumption>& assumptions() const { return assumptions_; }

  /// Shows the garbage collector what this holds, apart from the codes.
  int traverse(visitproc visit, void* arg) const;

  calls::Description describe(calls::Object object) override;
  bool follows(calls::Object function) override;
  calls::Object global(calls::Object globals, std::string_view name) override;
  calls::Object member(calls::Object variables, std::string_view name) override;
  calls::Object contents(calls::Object cell, std::string_view name) override;
  Attribute attribute(calls::Object object, std::string_view name) override;
  std::vector<calls::Object> exposed_by(calls::Object object) override;
  calls::Object module(calls::Object globals, std::string_view name, int level) override;
  calls::Object method(calls::ContainerKind kind, std::string_view name) override;
  calls::Object globals_of(int code) override { return add(codes_.globals(code)); }

 private:
  std::vector<calls::Object> add_each(PyObject* tuple_or_null);
  calls::NamedObjects add_named(PyObject* dict_or_null);
  calls::LiveContainer describe_container(nanobind::handle container, calls::ContainerKind kind);
  /// Whether a quick analysis has seen enough of the heap, so that the rest is unknown.
  [[nodiscard]] bool is_exhausted() const;
  calls::Object assume(const char* kind, calls::Object owner, std::string_view name, PyObject* value_or_null);

  PythonCodes& codes_;
  nanobind::object follow_;
  Depth depth_;
  std::vector<nanobind::object> objects_;
  std::unordered_map<PyObject*, calls::Object> numbers_;
  std::unordered_map<calls::Object, calls::Object> modules_;  ///< By their variables.
  std::vector<Assumption> assumptions_;
  std::map<std::pair<calls::Object, std::string>, calls::Object> assumed_;
  std::map<std::pair<calls::Object, std::string>, Attribute> attributes_;
};

}  // namespace plait::bindings
