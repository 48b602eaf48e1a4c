plait_stage(ir
  SOURCES accumulator.cpp aliases.cpp arithmetic.cpp dead_code.cpp facts.cpp linear.cpp ops.cpp print.cpp ranges.cpp
          rewrite.cpp simplify.cpp traverse.cpp value.cpp verify.cpp writer.cpp
)
