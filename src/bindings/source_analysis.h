#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "syntax/names.h"

namespace plait::bindings {

nanobind::str to_python(const std::string& text);
nanobind::frozenset to_python(const syntax::NameSet& names);

/// Adds what `plait.analysis.source` forwards to, and `print_syntax`.
void bind_source_analysis(nanobind::module_& module);

}  // namespace plait::bindings
