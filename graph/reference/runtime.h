#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/core/fragment.h"
#include "shared/base/error.h"

namespace opgrid {

/// ONNX Runtime on one thread, with optimisation off.
class Runtime {
 public:
  static constexpr int64_t kNewestOpset = 25;

  Runtime();
  ~Runtime();

  /// `id` is the fragment's. The error is kUnavailable when ONNX Runtime lacks the operator, type
  /// or mode, and kInvalid when it finds fault with the node or its inputs.
  Expected<std::vector<Value>> Run(const Fragment& fragment, const std::string& id);
  /// Closes the session of that fragment, and so the generator of a random operator.
  void Forget(const std::string& id);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace opgrid
