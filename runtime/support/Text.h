//===- Text.h - Users' text, in files and on a terminal ---------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_SUPPORT_TEXT_H
#define XLAKIT_RUNTIME_SUPPORT_TEXT_H

#include <optional>
#include <string>

namespace xlart {

/// Returns a file's text as UTF-8, in which a line ends in "\n" or "\r\n". The
/// file is UTF-8, or UTF-16 with a byte order mark. Returns nothing for others.
std::optional<std::string> decodeText(std::string_view file);
/// What to say after the name of such another file.
constexpr char kNotText[] = "is neither UTF-8 text, nor UTF-16 with a byte "
                            "order mark; save it as UTF-8";

/// Returns `text` with control characters spelled out, safe for a terminal.
std::string escape(std::string_view text);
/// Returns `name` escaped, in quotes, and cut short if it is very long.
std::string quote(std::string_view name);

} // namespace xlart

#endif // XLAKIT_RUNTIME_SUPPORT_TEXT_H
