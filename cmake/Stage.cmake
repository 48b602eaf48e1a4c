# plait_stage(<name> [USES <stage>...] [LINKS <target>...])
#
# Defines the static library plait_<name> from the sources in and below the present folder. USES names the
# earlier stages whose headers it includes; every stage may include `support`. LINKS names outside libraries,
# whose headers stay private to it.
function(plait_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 stage "" "" "USES;LINKS")
  list(TRANSFORM stage_USES PREPEND plait_)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(plait_${name} STATIC ${sources})
  target_link_libraries(plait_${name} PUBLIC plait_support ${stage_USES} PRIVATE ${stage_LINKS})
  set_property(GLOBAL APPEND PROPERTY PLAIT_STAGES plait_${name})
endfunction()
