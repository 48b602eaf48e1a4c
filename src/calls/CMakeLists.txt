plait_stage(calls
  SOURCES arguments.cpp attributes.cpp builder.cpp call_graph.cpp containers.cpp cycles.cpp expressions.cpp heap.cpp
          locals.cpp network.cpp solver.cpp statements.cpp targets.cpp
  USES syntax
)
