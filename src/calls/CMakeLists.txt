plait_stage(calls
  SOURCES arguments.cpp attributes.cpp body.cpp call_graph.cpp containers.cpp cycles.cpp heap.cpp locals.cpp
          network.cpp solver.cpp
  USES syntax
)
