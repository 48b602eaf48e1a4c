// The extension module `plait._core`.
#include <nanobind/nanobind.h>

NB_MODULE(_core, module) { module.doc() = "Plait's compiler and runtime."; }
