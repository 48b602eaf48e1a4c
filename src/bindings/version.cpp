#include "bindings/version.h"

#include <algorithm>
#include <ranges>

#include "bindings/gil.h"
#include "bindings/python_host.h"
#include "driver/pipeline.h"
#include "runtime/compiling.h"

namespace plait::bindings {
namespace {

/// Token by token, since `memcmp` reads wide words and would wait for the tokens that were just written.
bool same_tokens(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
  return std::ranges::equal(a, b, [](std::int64_t x, std::int64_t y) { return x == y; });
}

}  // namespace

nb::object failure_at(nb::handle code, std::optional<int> line, const std::string& reason) {
  return nb::make_tuple(code.attr("co_filename"),
                        line ? nb::int_(*line) : nb::object(code.attr("co_firstlineno")), reason.c_str());
}

Version::Version(nb::handle function, std::span<PyObject* const> arguments, Inputs& inputs,
                 const Options& options, const Exporter& exporter)
    : small_extents(inputs.small_extents()), restarts{options.restarts_on_raise} {
  inputs.describe_with(&handles);
  graph::Form root;
  std::vector<graph::Form> forms;
  inputs.add(function.ptr(), &root);
  for (PyObject* argument : arguments) inputs.add(argument, &forms.emplace_back());
  argument_tokens = inputs.signature().size();

  try {
    if (root.type.kind != graph::Kind::Function) {
      throw graph::Refusal{"it is a function of a library, which is compiled where it is called"};
    }
    PythonHost host(*this, inputs, arguments, options);
    const auto unit = options.role == Role::Region ? frontend::Unit::Region : frontend::Unit::Function;
    frontend::Translated translated = driver::capture(host, root, forms, unit, Log());
    if (exporter) {
      exporter(*this, std::move(translated.program));
    } else if (options.role == Role::Entry || driver::is_worth_a_call(translated)) {
      compile(std::move(translated.program), inputs, options);
      lines = std::move(translated.lines);
    }
  } catch (const graph::Refusal& refusal) {
    failure = failure_at(function.attr("__code__"), options.line, refusal.reason);
  } catch (const frontend::Unsupported& refusal) {
    culprit = refusal.culprit;
    failure = refusal.traceback.empty() ? failure_at(function.attr("__code__"), options.line, refusal.reason)
                                        : failure_along(refusal.traceback, refusal.reason);
  } catch (const nb::python_error& error) {
    // Some are no fault of ours, and may not come again.
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError) ||
        error.matches(PyExc_RecursionError) || nb::cast<bool>(ask("is_from_signal")(error.value()))) {
      throw;
    }
    failure = nb::repr(error.value());
  } catch (const std::logic_error& error) {
    failure = nb::str(error.what());
  }
  inputs.describe_with(nullptr);
  for (Lookup& lookup : lookups) lookup.number = nullptr;
  signature.assign(inputs.signature().begin(), inputs.signature().end());
}

void Version::compile(graph::Program program, const Inputs& inputs, const Options& options) {
  writes_inputs = driver::writes_parameters(program.function);
  overlap = inputs.overlap();
  layout = program.layout;
  if (writes_inputs && overlap == Overlap::WithinOne) {
    throw graph::Refusal{"an input may overlap itself, and inputs are written to"};
  }
  program.function.parameters_overlap = overlap != Overlap::None;
  program.function.fast_math = options.fast_math;
  exits = std::move(program.exits);
  library_calls = std::move(program.library_calls);
  cache = options.uses_cache ? driver::open_cache(nb::str(ask("VERSIONS")).c_str())
                             : std::make_shared<cache::Cache>();
  Gil gil;
  gil.release();
  runtime::run_compiler([&] {
    if (!options.device) {
      executable =
          driver::compile_for_cpu(std::move(program.function), exits, restarts, remarks, cache, Log());
      return;
    }
    vulkan::Device& device = vulkan::Device::open(*options.device >= 0 ? options.device : std::nullopt);
    shaders::Offloaded offloaded =
        driver::offload(program.function, device.description().target, exits, restarts, remarks, Log());
    declined_jobs = std::move(offloaded.declined);
    if (!offloaded.jobs.empty()) jobs = std::make_unique<vulkan::Program>(device, std::move(offloaded.jobs));
    executable = driver::compile_host(std::move(program.function), cache, Log());
  });
}

nb::object Version::failure_along(std::span<const ir::Location> traceback, const std::string& reason) const {
  nb::list frames;
  for (const auto& [code, line] : traceback) frames.append(nb::make_tuple(codes.code(code), line));
  return ask("blame")(frames, checked(PyUnicode_DecodeUTF8(reason.data(), std::ssize(reason), "replace")));
}

bool Version::accepts(Inputs& inputs) {
  if (!same_tokens(inputs.signature(), std::span(signature).first(argument_tokens))) return false;
  const Inputs::Mark arguments = inputs.mark();
  // A lookup may be made only if those before it have found what it looks into.
  std::size_t checked = argument_tokens;
  auto tokens = lookup_tokens.begin();
  const auto matches = [&](Lookup& lookup) {
    inputs.add(lookup);
    const std::size_t first = std::exchange(checked, *tokens++);
    return same_tokens(inputs.signature().subspan(first),
                       std::span(signature).subspan(first, checked - first));
  };
  // After a fault, the last may not have been finished.
  if (std::ranges::all_of(lookups | std::views::take(lookup_tokens.size()), matches) &&
      (!writes_inputs || inputs.overlap() == overlap)) {
    return true;
  }
  inputs.truncate(arguments);
  return false;
}

}  // namespace plait::bindings
