#pragma once

#include <CLI/CLI.hpp>

#include <string>

#include "shared/rpc/endpoint.h"

namespace opgrid {

/// The same for a worker as for a command. No flag takes a token, because `ps` would show it.
inline CLI::Option* AddServerFlags(CLI::App& command, Endpoint& server,
                                   const std::string& description) {
  CLI::Option* address =
      command.add_option("--server", server.address, description)->type_name("HOST:PORT");
  command.add_option("--token-file", server.token_file, "Holds your token [$OPGRID_TOKEN]")
      ->type_name("FILE")
      ->needs(address);
  command.add_option("--tls-ca", server.tls_ca, "Use TLS, and trust this CA [$OPGRID_TLS_CA]")
      ->type_name("FILE")
      ->needs(address);
  command.add_flag("--insecure", server.insecure, "Send the token without TLS")
      ->needs(address)
      ->excludes("--tls-ca");
  return address;
}

}  // namespace opgrid
