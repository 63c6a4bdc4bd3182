#pragma once

namespace opgrid {

/// The files in page/, which the build joins and compiles in.
extern const char* const kPageMarkup;
extern const char* const kPageStyle;
extern const char* const kPageScript;
/// The part of the style that the coordinator's other pages share.
extern const char* const kBaseStyle;

}  // namespace opgrid
