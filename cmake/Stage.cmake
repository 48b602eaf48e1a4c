# plait_stage(<name> SOURCES <file>... [USES <stage>...] [LINKS <target>...])
#
# Defines the static library plait_<name>. USES names the earlier stages whose headers it includes;
# every stage may include `support`. LINKS names outside libraries, whose headers stay private to it.
function(plait_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM stage_USES PREPEND plait_)
  add_library(plait_${name} STATIC ${stage_SOURCES})
  target_link_libraries(plait_${name} PUBLIC plait_support ${stage_USES} PRIVATE ${stage_LINKS})
endfunction()
