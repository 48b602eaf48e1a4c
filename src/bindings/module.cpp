// The extension module `plait._core`.
#include <nanobind/nanobind.h>

#include "bindings/breaks.h"
#include "bindings/bytecode_analysis.h"
#include "bindings/cache.h"
#include "bindings/call_analysis.h"
#include "bindings/devices.h"
#include "bindings/dispatcher.h"
#include "bindings/loop_analysis.h"
#include "bindings/onnx.h"
#include "bindings/source_analysis.h"
#include "bindings/spirv.h"
#include "bindings/spirv_export.h"

NB_MODULE(_core, module) {
  module.doc() = "Plait's compiler and runtime.";
  plait::bindings::bind_dispatcher(module);
  plait::bindings::bind_breaks(module);
  plait::bindings::bind_source_analysis(module);
  plait::bindings::bind_bytecode_analysis(module);
  plait::bindings::bind_call_analysis(module);
  plait::bindings::bind_loop_analysis(module);
  plait::bindings::bind_spirv(module);
  plait::bindings::bind_spirv_export(module);
  plait::bindings::bind_cache(module);
  plait::bindings::bind_onnx(module);
  plait::bindings::bind_devices(module);
}
