opgrid_library(editing
  SOURCES break_fusion.cc equivalence.cc fix_shapes.cc names.cc sites.cc skeleton.cc tidy.cc
          types.cc wiring.cc
  LINKS opgrid_sharding)

# What only opgrid-model needs.
opgrid_library(edits
  SOURCES constants.cc defects.cc near_names.cc opset.cc selection.cc edits/attributes.cc
          edits/boundary.cc edits/edit.cc edits/fusion.cc edits/insert.cc edits/node_text.cc
          edits/observe.cc edits/remove.cc edits/rename.cc edits/replace.cc edits/shape.cc
          edits/versions.cc merging/align_versions.cc merging/combine_outputs.cc merging/merge.cc
          merging/pool_functions.cc merging/share_inputs.cc scrubbing/anonymity.cc
          scrubbing/configuration.cc scrubbing/scrub.cc scrubbing/stand_ins.cc
  LINKS opgrid_deriving opgrid_editing)
