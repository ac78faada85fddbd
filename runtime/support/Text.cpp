//===- Text.cpp - Users' text on a terminal -------------------------------===//

#include "Text.h"

namespace xlart {

std::string escape(std::string_view text) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string escaped;
  unsigned char previous = 0;
  for (unsigned char byte : text) {
    // U+0080 to U+009F are controls too.
    bool isHighControl = previous == 0xc2 && byte >= 0x80 && byte < 0xa0;
    if (isHighControl)
      escaped.pop_back();
    if (byte < 0x20 || byte == 0x7f || isHighControl)
      escaped += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    else
      escaped += static_cast<char>(byte);
    previous = byte;
  }
  return escaped;
}

std::string quote(std::string_view name) {
  constexpr size_t kMaxLength = 200;
  return "'" + escape(name.substr(0, kMaxLength)) +
         (name.size() > kMaxLength ? "...'" : "'");
}

} // namespace xlart
