//===- Text.cpp - Users' text, in files and on a terminal -----------------===//

#include "Text.h"

#include <algorithm>
#include <iconv.h>

namespace xlart {

std::optional<std::string> decodeText(std::string_view file) {
  bool isWide = file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff");
  std::string text(file.size() + (isWide ? file.size() / 2 : 0), '\0');
  char *from = const_cast<char *>(file.data()), *to = text.data();
  size_t unread = file.size(), room = text.size();
  iconv_t decoder = iconv_open("UTF-8", isWide ? "UTF-16" : "UTF-8");
  iconv(decoder, &from, &unread, &to, &room);
  iconv_close(decoder);
  text.resize(text.size() - room);
  if (unread != 0 || text.find('\0') != std::string::npos)
    return std::nullopt;
  if (constexpr std::string_view kMark = "\xef\xbb\xbf";
      text.starts_with(kMark))
    text.erase(0, kMark.size());
  if (text.find('\n') == std::string::npos)
    std::ranges::replace(text, '\r', '\n');
  return text;
}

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
