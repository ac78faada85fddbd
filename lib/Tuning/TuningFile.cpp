//===- TuningFile.cpp - The best schedules that a device found ------------===//

#include "Tuning/TuningFile.h"

#include "FileKinds.h"
#include "Text.h"

#include <cmath>
#include <nlohmann/json.hpp>

using namespace xlart;
using nlohmann::json;

static constexpr char kFormat[] = "xlakit-tuning";

/// Returns the library's message without its code, and without the text that
/// it quotes, which may be of any length.
static std::string explain(const json::exception &error) {
  std::string_view text = error.what();
  text.remove_prefix(text.find("] ") + 2);
  return escape(text.substr(0, text.find("; last read")).substr(0, 200));
}

namespace {
/// Knows which key it is at, for the message of an exception.
struct Reader {
  /// Leaves `value` as it is if the key is absent or null.
  void read(const json &object, const char *key, auto &value) {
    where = "at " + quote(key) + kernel + ", ";
    if (auto found = object.find(key);
        found != object.end() && !found->is_null())
      found->get_to(value);
  }
  const json &require(const json &object, const char *key) {
    where = "at " + quote(key) + kernel + ", ";
    return object.at(key);
  }
  TuningFile readFile(const json &root);

  std::string where, kernel;
};
} // namespace

TuningFile Reader::readFile(const json &root) {
  TuningFile file;
  read(root, "device", file.device);
  read(root, "description", file.description);
  for (const auto &[key, object] :
       require(root, "kernels").get_ref<const json::object_t &>()) {
    kernel = " of the kernel " + quote(key);
    TuningFile::Entry &entry = file.kernels[key];
    require(object, "schedule").get_to(entry.schedule);
    read(object, "node", entry.node);
    read(object, "microseconds", entry.microseconds);
    read(object, "default_microseconds", entry.defaultMicroseconds);
    read(object, "tried", entry.tried);
    read(object, "tried_checksum", entry.triedChecksum);
    read(object, "rejected", entry.rejected);
  }
  return file;
}

std::optional<TuningFile> TuningFile::parse(std::string_view content,
                                            std::string &problem) {
  auto refuse = [&](const std::string &why) {
    problem = why;
    return std::nullopt;
  };
  if (std::string what = describeFailedDownload(content); !what.empty())
    return refuse(what);
  std::string text = decodeText(content);
  // Before parsing, so that a model or an image is not called damaged.
  if (text.find('"' + std::string(kFormat) + '"') == std::string::npos)
    return refuse("is not a tuning file, which 'xlakit tune' writes as UTF-8");
  Reader reader;
  try {
    json root = json::parse(text, nullptr, /*allow_exceptions=*/true,
                            /*ignore_comments=*/true);
    if (int version = reader.require(root, "version"); version > kVersion)
      return refuse("has format version " + std::to_string(version) +
                    ", but this release reads up to version " +
                    std::to_string(kVersion));
    return reader.readFile(root);
  } catch (const json::exception &error) {
    return refuse("is damaged: " + reader.where + explain(error));
  }
}

std::string TuningFile::toJSON() const {
  auto round = [](double time) { return std::round(time * 100) / 100; };
  nlohmann::ordered_json root = {{"format", kFormat},
                                 {"version", kVersion},
                                 {"device", device},
                                 {"description", description},
                                 {"kernels", json::object()}};
  for (const auto &[key, entry] : kernels) {
    auto &written = root["kernels"][key] = {
        {"node", entry.node},
        {"schedule", entry.schedule},
        {"microseconds", round(entry.microseconds)},
        {"default_microseconds", round(entry.defaultMicroseconds)},
        {"tried", entry.tried},
        {"tried_checksum", entry.triedChecksum}};
    if (!entry.rejected.empty())
      written["rejected"] = entry.rejected;
  }
  // A node's name may be any bytes.
  return root.dump(2, ' ', /*ensure_ascii=*/true,
                   json::error_handler_t::replace) +
         "\n";
}
