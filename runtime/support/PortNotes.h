//===- PortNotes.h - What a model says of its ports -------------*- C++ -*-===//
//
// A .tflite's metadata says how to feed an image, and where the labels are. A
// model.so keeps that as the comment of the ZIP file at its end.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_RUNTIME_SUPPORT_PORTNOTES_H
#define XLAKIT_RUNTIME_SUPPORT_PORTNOTES_H

#include <map>
#include <string>

namespace xlart {

/// By the port's name.
struct PortNotes {
  /// As `--mean` and `--scale` take them.
  std::map<std::string, std::string> means, scales;
  /// The archive's entry that names the output's classes, or "" if none does.
  std::map<std::string, std::string> labels;

  /// Returns "" if there are none.
  std::string toText() const;
  /// Takes any other text for no notes.
  static PortNotes parse(const std::string &text);
};

} // namespace xlart

#endif // XLAKIT_RUNTIME_SUPPORT_PORTNOTES_H
