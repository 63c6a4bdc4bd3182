#pragma once

#include <memory>
#include <string>

#include "shared/base/error.h"

namespace grpc {
class Channel;
}

namespace opgrid {

/// The way to a coordinator. It connects when first used, and again after any break.
struct Connection {
  std::string address;
  std::shared_ptr<grpc::Channel> channel;
};

/// An address is HOST:PORT, or unix:PATH.
Expected<> CheckAddress(const std::string& address);

Connection Connect(const std::string& address);

}  // namespace opgrid
