plait_stage(syntax
  SOURCES flow_assembler.cpp flow_graph.cpp liveness.cpp names.cpp print.cpp scopes.cpp tree.cpp verify.cpp walk.cpp
)
