#pragma once

namespace opgrid {

/// The files in page/, which the build joins and compiles in.
extern const char* const kPageMarkup;
extern const char* const kPageStyle;
extern const char* const kPageScript;

}  // namespace opgrid
