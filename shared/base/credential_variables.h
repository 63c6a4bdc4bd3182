#pragma once

#include <array>

namespace opgrid {

// Of clients and workers.
inline constexpr auto kTokenVariable = "OPGRID_TOKEN";
inline constexpr auto kTokenFileVariable = "OPGRID_TOKEN_FILE";
inline constexpr auto kTlsCaVariable = "OPGRID_TLS_CA";

// Of a coordinator.
inline constexpr auto kTokensVariable = "OPGRID_TOKENS";
inline constexpr auto kRedisPasswordVariable = "OPGRID_REDIS_PASSWORD";
inline constexpr auto kWebhookVariable = "OPGRID_WEBHOOK";

/// No child process inherits these. That hides them from toolchains, and keeps what is meant for
/// a remote farm from the local one.
inline constexpr std::array kCredentialVariables = {kTokenVariable,         kTokenFileVariable,
                                                    kTlsCaVariable,         kTokensVariable,
                                                    kRedisPasswordVariable, kWebhookVariable};

}  // namespace opgrid
