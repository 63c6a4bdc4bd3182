#pragma once

#include <string>
#include <string_view>

namespace opgrid {

/// As Printable, but it keeps the lines.
std::string PrintableLines(std::string_view bytes);

/// Text for an element or a quoted attribute, in HTML or XML 1.0.
std::string EscapeMarkup(std::string_view bytes);

/// A Markdown code span of one line. Nothing inside one is markup, a link or a mention.
std::string CodeSpan(std::string_view bytes);

/// An RFC 4180 field of one line, which a spreadsheet takes as text.
std::string CsvField(std::string_view bytes);

/// One word for a shell, which stands for exactly these bytes and holds no control character.
std::string ShellWord(std::string_view bytes);

}  // namespace opgrid
