//===- Text.h - Users' text on a terminal -----------------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_SUPPORT_TEXT_H
#define XLAKIT_RUNTIME_SUPPORT_TEXT_H

#include <string>

namespace xlart {

/// Returns `text` with control characters spelled out, safe for a terminal.
std::string escape(std::string_view text);
/// Returns `name` escaped, in quotes, and cut short if it is very long.
std::string quote(std::string_view name);

} // namespace xlart

#endif // XLAKIT_RUNTIME_SUPPORT_TEXT_H
