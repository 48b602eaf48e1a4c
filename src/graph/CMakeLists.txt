plait_stage(graph
  SOURCES arrays.cpp builder.cpp control.cpp fuse_producers.cpp object.cpp pattern.cpp predicate_masks.cpp
          purify_updates.cpp timeline.cpp
  USES ir syntax
)
