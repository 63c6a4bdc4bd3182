#pragma once

namespace opgrid {

/// Whether a signal of those in stop_signals.h has come, for code that was given no stop token.
bool WasSignalled();

}  // namespace opgrid
