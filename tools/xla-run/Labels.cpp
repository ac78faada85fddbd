//===- Labels.cpp - The names of a model's classes ------------------------===//

#include "Labels.h"

#include "Console.h"
#include "Files.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>
#include <zip.h>

namespace xlart {

static constexpr size_t kMaxBytes = 16 << 20;

size_t countClasses(const Array &output) {
  auto last = std::find_if(output.dims.rbegin(), output.dims.rend(),
                           [](int64_t size) { return size != 1; });
  // Of several rows with one score each, the rows are not the classes.
  bool isBatch = output.dims.size() > 1 && last + 1 == output.dims.rend();
  return last == output.dims.rend() || isBatch ? 1 : *last;
}

//===----------------------------------------------------------------------===//
// Encodings
//===----------------------------------------------------------------------===//

static void appendUTF8(std::string &text, uint32_t code) {
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>((more ? 0xff80 >> more : 0) | code >> 6 * more);
  while (more-- > 0)
    text += static_cast<char>(0x80 | (code >> 6 * more & 0x3f));
}

static bool isUTF8(std::string_view text) {
  int expected = 0;
  for (unsigned char byte : text) {
    int ones = std::countl_one(byte);
    if ((ones == 1) != (expected > 0) || ones > 4)
      return false;
    expected = ones == 1 ? expected - 1 : std::max(ones - 1, 0);
  }
  return expected == 0;
}

static std::string decodeUTF16(std::string_view file, bool isBigEndian) {
  auto read = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(file[at + !isBigEndian]) << 8 |
           static_cast<uint8_t>(file[at + isBigEndian]);
  };
  std::string text;
  for (size_t at = 0; at + 2 <= file.size(); at += 2) {
    uint32_t code = read(at);
    if (code >> 10 == 0x36 && at + 4 <= file.size() &&
        read(at + 2) >> 10 == 0x37)
      code = 0x10000 + ((code & 0x3ff) << 10 | (read(at += 2) & 0x3ff));
    appendUTF8(text, code >> 11 == 0x1b ? 0xfffd : code);
  }
  return text;
}

/// Takes UTF-8, UTF-16 of either order, or else Latin-1.
static std::string decodeText(std::string_view file) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  std::string text;
  // With no mark, an ASCII first character shows the order.
  if (file.starts_with("\xfe\xff") || (file.size() > 1 && file[0] == '\0'))
    text = decodeUTF16(file, /*isBigEndian=*/true);
  else if (file.starts_with("\xff\xfe") || (file.size() > 1 && file[1] == '\0'))
    text = decodeUTF16(file, /*isBigEndian=*/false);
  else if (isUTF8(file))
    text = file;
  else
    for (unsigned char byte : file)
      appendUTF8(text, byte);
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

//===----------------------------------------------------------------------===//
// Lines
//===----------------------------------------------------------------------===//

static Labels splitLines(std::string_view file) {
  Labels lines = absl::StrSplit(
      absl::StrReplaceAll(decodeText(file), {{"\r\n", "\n"}, {"\r", "\n"}}),
      '\n');
  for (std::string &line : lines)
    absl::StripAsciiWhitespace(&line);
  while (!lines.empty() && lines.back().empty())
    lines.pop_back();
  return lines;
}

/// Puts each name at its index, if all lines are as "7 name" or "7: name".
/// Labels such as "50 cents" stay whole, since they are not indices of classes.
static std::optional<Labels> readIndexed(const Labels &lines, size_t classes) {
  Labels labels;
  for (const std::string &line : lines) {
    if (line.empty())
      continue;
    size_t index = 0;
    auto [end, error] =
        std::from_chars(line.data(), line.data() + line.size(), index);
    size_t digits = end - line.data(),
           name = line.find_first_not_of(" \t:,", digits);
    if (error != std::errc() || name == digits || name == std::string::npos ||
        index > classes)
      return std::nullopt;
    labels.resize(std::max(labels.size(), index + 1));
    if (!std::exchange(labels[index], line.substr(name)).empty())
      return std::nullopt;
  }
  return labels;
}

/// A model and a list often differ in whether a background class comes first.
static std::optional<Labels> fitLabels(const Labels &lines, size_t classes) {
  std::optional<Labels> indexed = readIndexed(lines, classes);
  Labels labels = indexed.value_or(lines);
  if (labels.empty())
    return std::nullopt;
  // Indices with gaps are meant as they are.
  bool hasGaps = indexed && std::ranges::count(labels, "") != 0;
  if (labels.size() == classes + 1) {
    printNote("there is one more label than classes, so the first is skipped");
    labels.erase(labels.begin());
  } else if (hasGaps) {
    labels.resize(classes);
  } else if (labels.size() + 1 == classes) {
    printNote("there is one more class than labels, so class 0 is taken for "
              "the background");
    labels.insert(labels.begin(), "background");
  }
  return labels.size() == classes ? std::optional(labels) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Models
//===----------------------------------------------------------------------===//

/// Returns the part of `file` that the ZIP file at its end counts from.
static std::optional<std::string_view> findArchive(std::string_view file) {
  constexpr size_t kEndBytes = 22, kMaxComment = 0xffff;
  size_t skipped = file.size() - std::min(file.size(), kEndBytes + kMaxComment),
         end = file.substr(skipped).rfind("PK\5\6");
  if (end == std::string_view::npos || skipped + end + kEndBytes > file.size())
    return std::nullopt;
  end += skipped;
  // The directory's size, and where it says that it is.
  uint32_t fields[2];
  std::memcpy(fields, &file[end + 12], sizeof fields);
  size_t recordedEnd = size_t{fields[0]} + fields[1];
  if (recordedEnd > end)
    return std::nullopt;
  return file.substr(end - recordedEnd);
}

/// Returns nothing for one that is damaged, or too long to be labels.
static std::string readEntry(zip_t *archive, zip_uint64_t index) {
  std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> file(
      zip_fopen_index(archive, index, 0), zip_fclose);
  std::string bytes;
  char chunk[1 << 16];
  while (file && bytes.size() <= kMaxBytes) {
    zip_int64_t count = zip_fread(file.get(), chunk, sizeof chunk);
    if (count <= 0)
      return count == 0 ? bytes : "";
    bytes.append(chunk, count);
  }
  return "";
}

/// The archive may also hold a vocabulary, or the labels of other outputs.
static Labels findArchivedLabels(std::string_view bytes, size_t classes) {
  zip_source_t *source =
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  std::unique_ptr<zip_t, void (*)(zip_t *)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    return {};
  }
  for (bool needsName : {true, false}) {
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
      const char *entry = zip_get_name(archive.get(), i, ZIP_FL_ENC_RAW);
      std::string name = absl::AsciiStrToLower(entry ? entry : "");
      if (absl::StrContains(name, "label") != needsName)
        continue;
      Labels lines = splitLines(readEntry(archive.get(), i));
      if (!needsName && (!name.ends_with(".txt") || lines.size() != classes))
        continue;
      if (std::optional<Labels> labels = fitLabels(lines, classes))
        return *labels;
    }
  }
  return {};
}

Labels findModelLabels(const std::string &path, size_t classes) {
  absl::StatusOr<std::string> file = readFile(path);
  std::optional<std::string_view> archive =
      file.ok() ? findArchive(*file) : std::nullopt;
  return archive ? findArchivedLabels(*archive, classes) : Labels();
}

absl::StatusOr<Labels> readLabels(const std::string &path, size_t classes) {
  absl::StatusOr<std::string> file = readFile(path);
  if (!file.ok())
    return file.status();
  if (std::optional<std::string_view> archive = findArchive(*file)) {
    if (Labels labels = findArchivedLabels(*archive, classes); !labels.empty())
      return labels;
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s holds no labels for %d classes", quote(path), classes));
  }
  if (file->size() > kMaxBytes)
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s is larger than the limit of %d MiB", quote(path), kMaxBytes >> 20));
  Labels lines = splitLines(*file);
  if (std::optional<Labels> labels = fitLabels(lines, classes))
    return *labels;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s has %d labels, but the first output has %d classes",
                      quote(path), lines.size(), classes));
}

} // namespace xlart
