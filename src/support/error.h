// The two ways in which compiling fails. A wrong program is neither: it compiles to code that raises.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>

#include "support/text.h"

namespace plait {

/// The program is valid, but uses something that Plait does not compile.
class Unsupported : public std::runtime_error {
 public:
  Unsupported(std::string file, int line, const std::string& reason)
      : std::runtime_error(reason), file_(std::move(file)), line_(line) {}

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] int line() const { return line_; }

 private:
  std::string file_;
  int line_;
};

/// A broken invariant: Plait's own fault.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] inline void internal_error(std::string_view what,
                                        std::source_location where = std::source_location::current()) {
  throw InternalError(cat(what, " (in ", where.function_name(), ")"));
}

/// States an invariant. Checked in every build.
inline void expect(bool holds, std::string_view what,
                   std::source_location where = std::source_location::current()) {
  if (!holds) internal_error(what, where);
}

}  // namespace plait
