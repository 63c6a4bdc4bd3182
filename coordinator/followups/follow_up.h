#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "coordinator/replay/derivations.h"
#include "coordinator/replay/replay.h"
#include "opgrid/v1/plan.pb.h"
#include "opgrid/v1/result.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

class Packer;

/// A cell of the matrix on its way to a conclusion.
struct Cell {
  std::string toolchain;
  /// Exactly one of these two is set.
  const v1::Case* single_case = nullptr;
  const v1::Model* whole_model = nullptr;
  /// The trial that `result` came from.
  std::string trial;
  v1::Result result;
  /// Null unless the case may share a model with others.
  Packer* packer = nullptr;
};

struct FollowUpContext {
  const v1::Plan& plan;
  Replay& replay;
  Derivations& derivations;
  const BlobStore& blobs;
  /// Whether to look for culprits and edges of support.
  bool narrow = false;
  /// Whether a toolchain that can take many cases in one model is given them so.
  bool pack = false;
  /// Whether the searches may look ahead in the cache; see Replay.
  bool look_ahead = false;
  /// Digest of the Report to compare with. Empty if there is none.
  std::string baseline;
};

enum class Standing {
  kDone,     ///< It has nothing to add, or has rewritten the cell.
  kWaiting,  ///< It asked for a result or a derived trial that is not there yet.
};

/// Given the same results, a follow-up must ask for the same trials and conclude the same.
using FollowUp = Expected<Standing> (*)(Cell& cell, const FollowUpContext& context);

Expected<Standing> ExcuseInvalidModel(Cell& cell, const FollowUpContext& context);
Expected<Standing> ConvertVersion(Cell& cell, const FollowUpContext& context);
Expected<Standing> WrapInContext(Cell& cell, const FollowUpContext& context);
Expected<Standing> TryAmongNeighbours(Cell& cell, const FollowUpContext& context);
Expected<Standing> ExcuseRounding(Cell& cell, const FollowUpContext& context);
Expected<Standing> SeekSecondOpinion(Cell& cell, const FollowUpContext& context);

struct Attempt {
  v1::Derived derived;
  /// That of the derived trial, or an error for a failure to derive it. Otherwise unset.
  v1::Result result;
};

/// Asks for a derived trial, then for its result. Nothing while either is outstanding.
std::optional<Attempt> AskDerived(const std::string& toolchain, const v1::Derivation& request,
                                  const FollowUpContext& context);

/// The same for a form of the cell's case that stands in for it, which may be packed.
std::optional<Attempt> AskOtherForm(const Cell& cell, const v1::Derivation& request,
                                    const FollowUpContext& context);

/// For the trial in versions that the toolchain takes.
v1::Derivation RequestConversion(const std::string& trial, const v1::Abilities& abilities);

/// Changes the verdict, and puts the reason before the tool's own words.
void Overrule(v1::Result& result, v1::Verdict verdict, std::string_view reason);

/// Asks for the cell's trial and takes it through every follow-up. Nothing while a job is
/// outstanding.
Expected<std::optional<v1::Result>> Conclude(Cell cell, const FollowUpContext& context);

}  // namespace opgrid
