#include "cpu/jit.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>
#include <set>

#include "cpu/target.h"
#include "ir/traverse.h"
#include "runtime/call.h"
#include "support/error.h"

namespace plait::cpu {
namespace {

namespace orc = llvm::orc;

// Kernels arrive vectorised and with their invariant reads hoisted, so they need only tidying. An entry holds
// the user's own loops, with their checks and the tags of unions.
constexpr const char* kKernelPasses =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),simplifycfg)";
constexpr const char* kEntryPasses =
    "function(simplifycfg,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,jump-threading,correlated-"
    "propagation,"
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch),simplifycfg,loop(indvars),gvn,instcombine<no-verify-"
    "fixpoint>,"
    "simplifycfg)";

void succeed(llvm::Error error) {
  if (error) throw InternalError("LLVM: " + llvm::toString(std::move(error)));
}

template <class T>
T succeed(llvm::Expected<T> result) {
  succeed(result.takeError());
  return std::forward<T>(*result);
}

/// The one compiler of the process. It is never destroyed, since code may outlive static destructors.
struct Engine {
  std::mutex mutex;
  orc::JITTargetMachineBuilder host = succeed(orc::JITTargetMachineBuilder::detectHost());
  std::unique_ptr<llvm::TargetMachine> machine;  ///< Null until something is compiled, and not just loaded.
  std::unique_ptr<orc::LLJIT> linker;
  std::set<std::string> bound_routines;
  int libraries = 0;

  Engine() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    host.setCodeModel(llvm::CodeModel::Small).setRelocationModel(llvm::Reloc::PIC_);
    // It only links, and starts sooner without the processor's features.
    linker = succeed(orc::LLJITBuilder()
                         .setJITTargetMachineBuilder(orc::JITTargetMachineBuilder(host.getTargetTriple()))
                         .setPlatformSetUp(orc::setUpInactivePlatform)
                         .create());
  }

  static Engine& get() {
    static Engine& engine = *new Engine;
    return engine;
  }

  void bind_routines(std::span<const std::string> names) {
    for (const std::string& name : names) {
      if (bound_routines.contains(name)) continue;
      void* address =
          name.starts_with("plait.") ? runtime::find_routine(name) : dlsym(RTLD_DEFAULT, name.c_str());
      expect(address != nullptr, cat("no routine is named ", name));
      const orc::ExecutorSymbolDef symbol(orc::ExecutorAddr::fromPtr(address),
                                          llvm::JITSymbolFlags::Callable | llvm::JITSymbolFlags::Exported);
      succeed(
          linker->getMainJITDylib().define(orc::absoluteSymbols({{linker->mangleAndIntern(name), symbol}})));
      bound_routines.insert(name);
    }
  }

  void optimize(llvm::Module& module, const char* pipeline) const {
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager components;
    llvm::ModuleAnalysisManager modules;
    llvm::PassBuilder builder(machine.get());
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
    llvm::ModulePassManager passes;
    succeed(builder.parsePassPipeline(passes, pipeline));
    passes.run(module, modules);
  }
};

std::string listing(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace

const Target& Target::host() {
  static const Target target = [] {
    const std::vector<std::string>& present = Engine::get().host.getFeatures().getFeatures();
    const auto has = [&](auto... features) { return (llvm::is_contained(present, features) && ...); };
    if (has("+avx512f", "+avx512vl", "+avx512bw", "+avx512dq") &&
        dlsym(RTLD_DEFAULT, "Sleef_expd8_u10avx512f") != nullptr) {
      return Target{32, 64, "avx512f", "_ZGVeN"};
    }
    return has("+avx2", "+fma") ? Target{32, 32, "avx2", "_ZGVdN"} : Target{};
  }();
  return target;
}

const std::string& describe_machine() {
  static const std::string description = [] {
    const orc::JITTargetMachineBuilder& host = Engine::get().host;
    const auto& [vector_bytes, math_bytes, sleef_suffix, glibc_prefix] = Target::host();
    return cat("LLVM ", LLVM_VERSION_STRING, " ", host.getTargetTriple().str(), " ", host.getCPU(), " ",
               host.getFeatures().getString(), " ", vector_bytes, " ", math_bytes, " ", sleef_suffix, " ",
               glibc_prefix, " glibc ", gnu_get_libc_version());
  }();
  return description;
}

bool repeats(const ir::Function& function) {
  bool found = false;
  for_each_statement(function.body, [&](const ir::Statement& statement) {
    found |= statement.as<ir::Loop>() != nullptr || statement.as<ir::Invoke>() != nullptr;
  });
  return found;
}

Object compile(std::span<const Unit> units, const Log& log) {
  Engine& engine = Engine::get();
  const std::scoped_lock lock(engine.mutex);
  if (engine.machine == nullptr) engine.machine = succeed(engine.host.createTargetMachine());
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("plait", context);
  module.setDataLayout(engine.machine->createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  module.setTargetTriple(engine.machine->getTargetTriple());
#else
  module.setTargetTriple(engine.machine->getTargetTriple().str());
#endif

  Object object;
  log.time("emit", [&] {
    for (const auto& [function, convention] : units) {
      object.functions.push_back(cat("plait_", object.functions.size()));
      emit_function(module, object.functions.back(), *function, convention);
    }
    std::string faults;
    llvm::raw_string_ostream report(faults);
    if (llvm::verifyModule(module, &report)) throw InternalError("LLVM rejects the code: " + faults);
  });

  // Code without a loop or a procedure runs once a call, so it is not worth optimising.
  const bool hot = repeats(*units.front().function);
  const char* pipeline = units.front().convention == Convention::Entry ? kEntryPasses : kKernelPasses;
  if (hot) log.time("optimize", [&] { engine.optimize(module, pipeline); });
  log.dump("llvm", [&] { return listing(module); });

  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic())
      object.routines.push_back(function.getName().str());
  }
  log.time("generate-code", [&] {
    engine.machine->setOptLevel(hot ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None);
    engine.machine->setFastISel(!hot);
    object.file = succeed(orc::SimpleCompiler(*engine.machine)(module))->getBuffer().str();
  });
  return object;
}

/// A library for each object, since they all name their functions alike.
struct Code::Resources {
  std::vector<orc::JITDylib*> libraries;
};

Code::Code() : resources_(std::make_unique<Resources>()) {}

Code::~Code() {
  for (orc::JITDylib* library : resources_->libraries) {
    llvm::consumeError(library->getExecutionSession().removeJITDylib(*library));
  }
}

std::vector<void*> Code::load(const Object& object, const Log& log) {
  Engine& engine = Engine::get();
  const std::scoped_lock lock(engine.mutex);
  std::vector<void*> addresses;
  log.time("link", [&] {
    orc::LLJIT& linker = *engine.linker;
    engine.bind_routines(object.routines);
    orc::JITDylib& library =
        linker.getExecutionSession().createBareJITDylib(cat("plait", engine.libraries++));
    resources_->libraries.push_back(&library);
    library.addToLinkOrder(linker.getMainJITDylib());
    // For what LLVM has called of its own accord, such as `memset`.
    library.addToLinkOrder(*linker.getProcessSymbolsJITDylib());
    succeed(linker.addObjectFile(library, llvm::MemoryBuffer::getMemBufferCopy(object.file)));
    for (const std::string& name : object.functions) {
      addresses.push_back(succeed(linker.lookup(library, name)).toPtr<void*>());
    }
  });
  return addresses;
}

}  // namespace plait::cpu
