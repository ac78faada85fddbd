//===- Diagram.h - Draws boxes and arrows -----------------------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_DIAGRAM_H
#define XLAKIT_TOOLS_XLAKIT_DIAGRAM_H

#include "OutputWriter.h"

#include "absl/status/status.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::xlakit {

/// A graph that flows downwards. Its text may be any bytes, and is never
/// markup.
struct Diagram {
  /// The legend shows each style that a box has.
  struct Style {
    std::string meaning, fill, line;
  };
  struct Box {
    /// A long title or detail is cut short, and a long note is wrapped.
    std::string title, detail, note;
    size_t style = 0;
    std::optional<size_t> group = {};
  };
  /// One with a label is drawn heavier.
  struct Arrow {
    size_t from, to;
    std::string label = {};
  };
  /// A frame around boxes.
  struct Group {
    std::string heading;
    std::optional<size_t> parent = {};
  };

  std::string title;
  std::vector<Style> styles;
  std::vector<Group> groups;
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

/// Needs Graphviz's `dot`. On failure, an earlier file stays as it was.
absl::Status writeSVG(const Diagram &diagram, const std::string &path,
                      const xlart::OutputWriter &writer);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_DIAGRAM_H
