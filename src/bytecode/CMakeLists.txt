plait_stage(bytecode USES syntax)

# From -O2, GCC gives some of these functions an empty cold part. LLD then indexes the unwind entry of that part
# in place of the next function's, and an exception that passes through the latter aborts. The option that turns
# off just the splitting is one that clang-tidy rejects.
target_compile_options(plait_bytecode PRIVATE $<$<CXX_COMPILER_ID:GNU>:-O1>)
