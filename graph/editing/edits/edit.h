#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"
#include "shared/models/data_files.h"

// docs/editing.md describes each edit.
namespace opgrid {

/// A model between two edits. Its nodes may be out of order, and some may no longer be needed.
struct EditedModel {
  onnx::ModelProto model;
  DataFiles data_files;
  /// The former name of each value that was renamed, by its present one.
  std::map<std::string, std::string> former_names;
  /// Values that nothing read in the original. Edits remove only what they themselves left unread.
  std::set<std::string> spared;
  /// Values from --insert, which something must read in the end.
  std::set<std::string> inserted;

  onnx::GraphProto& graph() { return *model.mutable_graph(); }
};

using EditArguments = std::span<const std::string>;

struct EditKind {
  enum class Effect {
    kKeepsValues,
    kKeepsValuesOnOtherShapes,
    kChangesValues,
  };

  std::string_view flag;
  /// One word for each argument.
  std::string_view form;
  std::string_view description;
  Effect effect;
  /// Says what it did.
  Expected<std::string> (*apply)(EditedModel&, EditArguments);
};

std::span<const EditKind> EditKinds();

Expected<std::string> AddOutputs(EditedModel& work, EditArguments arguments);
Expected<std::string> BreakFusions(EditedModel& work, EditArguments arguments);
Expected<std::string> ChangeIrVersion(EditedModel& work, EditArguments arguments);
Expected<std::string> ChangeOpsetTo(EditedModel& work, EditArguments arguments);
Expected<std::string> CutFrom(EditedModel& work, EditArguments arguments);
Expected<std::string> CutTo(EditedModel& work, EditArguments arguments);
Expected<std::string> FixShape(EditedModel& work, EditArguments arguments);
Expected<std::string> InlineLocalFunctions(EditedModel& work, EditArguments arguments);
Expected<std::string> InsertNodes(EditedModel& work, EditArguments arguments);
Expected<std::string> RemoveNodes(EditedModel& work, EditArguments arguments);
Expected<std::string> RemoveOutputs(EditedModel& work, EditArguments arguments);
Expected<std::string> Rename(EditedModel& work, EditArguments arguments);
Expected<std::string> ReplaceNodes(EditedModel& work, EditArguments arguments);
Expected<std::string> SetAttributes(EditedModel& work, EditArguments arguments);
Expected<std::string> UnsetAttributes(EditedModel& work, EditArguments arguments);

}  // namespace opgrid
