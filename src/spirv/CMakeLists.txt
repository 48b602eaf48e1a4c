plait_stage(spirv)
# Opcodes and enumerants are part of this stage's interface.
target_link_libraries(plait_spirv PUBLIC plait::spirv_headers)

set(generator "${PROJECT_SOURCE_DIR}/scripts/tabulate_spirv_grammar.py")
set(grammar "${PLAIT_SPIRV_HEADERS}/spirv/unified1/spirv.core.grammar.json")
add_custom_command(OUTPUT grammar_table.cpp
  COMMAND "${Python_EXECUTABLE}" "${generator}" "${grammar}" grammar_table.cpp
  DEPENDS "${generator}" "${grammar}")
target_sources(plait_spirv PRIVATE grammar_table.cpp)
