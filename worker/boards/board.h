#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "worker/boards/receipt.h"

namespace opgrid {

/// A parcel that is ready to go.
struct Shipment {
  std::filesystem::path parcel;
  std::string digest;
  std::chrono::milliseconds timeout;
};

/// What can be done to one device. An error of kind kUnavailable means that it gave no answer. One
/// thread uses it at a time.
class Board {
 public:
  virtual ~Board() = default;

  /// Keeps this machine's other workers off it. Nothing else may be called until this succeeds.
  virtual Expected<> Claim() = 0;

  /// Runs the health command, or without one sees whether the board answers.
  virtual Expected<> CheckHealth(const std::stop_token& stop) = 0;

  /// Replaces whatever earlier parcels have left on the board with this one.
  virtual Expected<> Load(const Shipment& shipment, const std::stop_token& stop) = 0;
  /// Runs what was loaded, and brings its result into `folder`, which must not exist.
  virtual Expected<Receipt> Run(const Shipment& shipment, const std::filesystem::path& folder,
                                const std::stop_token& stop) = 0;

  /// Runs the reset command, which need not wait for the board to come back.
  virtual Expected<> Reset(const std::stop_token& stop) = 0;
};

}  // namespace opgrid
