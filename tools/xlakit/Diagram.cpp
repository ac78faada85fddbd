//===- Diagram.cpp - Draws boxes and arrows -------------------------------===//
//
// Graphviz runs as a program: its library prints and exits, and would be one
// more thing to install for those who never draw.
//
//===----------------------------------------------------------------------===//

#include "Diagram.h"

#include "Driver/Messages.h"
#include "Driver/PortJSON.h"
#include "Support/Files.h"
#include "Text.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::xlakit;
using llvm::formatv;

static constexpr size_t kLineLength = 44;

/// Returns `text` for a label in Graphviz's HTML.
static std::string escape(StringRef text) {
  std::string valid = toUTF8(xlart::escape(text)), escaped;
  // XML forbids these two, even as entities.
  for (StringRef forbidden : {"\uFFFE", "\uFFFF"})
    for (size_t at; (at = valid.find(forbidden)) != std::string::npos;)
      valid.replace(at, forbidden.size(), "\uFFFD");
  for (char c : valid) {
    if (c == '\\')
      escaped += "\\\\";
    else if (StringRef("&<>\"'[]").contains(c))
      escaped += formatv("&#{0};", static_cast<int>(c));
    else
      escaped += c;
  }
  // An empty element is a syntax error.
  return escaped.empty() ? " " : escaped;
}

/// Keeps both ends, since names differ now at one and now at the other.
static std::string shorten(StringRef text) {
  if (text.size() <= kLineLength)
    return text.str();
  auto findCharacter = [&](size_t at) {
    while (at > 0 && (text[at] & 0xc0) == 0x80)
      --at;
    return at;
  };
  return (text.take_front(findCharacter(kLineLength / 4)) + "\u2026" +
          text.drop_front(findCharacter(text.size() - 3 * kLineLength / 4)))
      .str();
}

static SmallVector<std::string> wrap(StringRef text) {
  SmallVector<std::string> lines;
  for (StringRef word : llvm::split(text, ' ')) {
    if (lines.empty() || lines.back().size() + word.size() >= kLineLength)
      lines.push_back(shorten(word));
    else
      lines.back() += " " + word.str();
  }
  return lines;
}

static void printBox(const Diagram &diagram, size_t index, raw_ostream &os) {
  const Diagram::Box &box = diagram.boxes[index];
  const Diagram::Style &style = diagram.styles[box.style];
  auto printLine = [&](const Twine &line) {
    os << "<tr><td>" << line << "</td></tr>";
  };
  os << formatv(R"(n{0} [fillcolor="{1}" color="{2}" label=<)", index,
                style.fill, style.line)
     << R"(<table border="0" cellspacing="0" cellpadding="1">)";
  printLine("<b>" + escape(shorten(box.title)) + "</b>");
  if (!box.detail.empty())
    printLine(R"(<font point-size="9" color="#404040">)" +
              escape(shorten(box.detail)) + "</font>");
  if (!box.note.empty())
    for (const std::string &line : wrap(box.note))
      printLine(R"(<font point-size="10"><i>)" + escape(line) + "</i></font>");
  os << "</table>>];\n";
}

static void printHeading(const Diagram &diagram, raw_ostream &os) {
  os << R"(labelloc=t; label=<<table border="0" cellpadding="4"><tr><td>)"
     << R"(<font point-size="13"><b>)" << escape(diagram.title)
     << "</b></font></td></tr>";
  std::string legend;
  for (auto [index, style] : llvm::enumerate(diagram.styles))
    if (llvm::any_of(diagram.boxes, [index = index](const Diagram::Box &box) {
          return box.style == index;
        }))
      legend += formatv(R"(<td border="1" bgcolor="{0}" color="{1}">{2}</td>)",
                        style.fill, style.line, escape(style.meaning));
  if (!legend.empty())
    os << R"(<tr><td><table border="0" cellspacing="6" cellpadding="4"><tr>)"
       << legend << "</tr></table></td></tr>";
  os << "</table>>;\n";
}

static void printGroups(const Diagram &diagram, std::optional<size_t> parent,
                        raw_ostream &os) {
  for (auto [number, group] : llvm::enumerate(diagram.groups)) {
    if (group.parent != parent)
      continue;
    os << "subgraph cluster_" << number
       << R"( { style="rounded,filled"; fillcolor="#f6f9fc"; color="#8296aa"; )"
       << "labeljust=l; label=<<b>" << escape(group.heading) << "</b>>;";
    for (auto [index, box] : llvm::enumerate(diagram.boxes))
      if (box.group == number)
        os << " n" << index << ';';
    printGroups(diagram, number, os);
    os << " }\n";
  }
}

static std::string toDot(const Diagram &diagram) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << R"(digraph model {
graph [fontname=Helvetica fontsize=11 ranksep=0.22 nodesep=0.3 pad=0.2 newrank=true];
node [fontname=Helvetica fontsize=11 shape=box style="rounded,filled" margin="0.18,0.06" height=0];
edge [fontname=Helvetica fontsize=10 color="#6b6b6b" arrowsize=0.7];
)";
  printHeading(diagram, os);
  for (size_t index = 0; index < diagram.boxes.size(); ++index)
    printBox(diagram, index, os);
  printGroups(diagram, std::nullopt, os);
  for (const Diagram::Arrow &arrow : diagram.arrows) {
    os << 'n' << arrow.from << " -> n" << arrow.to;
    if (!arrow.label.empty())
      os << " [penwidth=2 color=black label=<&#160;&#160;"
         << escape(arrow.label) << ">]";
    os << ";\n";
  }
  return text + "}\n";
}

absl::Status xlakit::writeSVG(const Diagram &diagram, const std::string &path,
                              const xlart::OutputWriter &writer) {
  llvm::ErrorOr<std::string> dot = llvm::sys::findProgramByName("dot");
  if (!dot)
    return absl::FailedPreconditionError(
        "drawing needs the program 'dot'; install Graphviz");
  auto refuse = [&](const std::string &why) {
    return absl::UnavailableError("can't write " + xlart::quote(path) + ": " +
                                  why);
  };
  TemporaryFolder folder;
  if (llvm::Error error = folder.write("model.dot", toDot(diagram)))
    return refuse(llvm::toString(std::move(error)));
  std::string source = folder.getPath("model.dot"),
              picture = folder.getPath("model.svg");

  constexpr unsigned kMaxSeconds = 120;
  std::string failure;
  if (llvm::sys::ExecuteAndWait(*dot, {*dot, "-Tsvg"}, std::nullopt,
                                {source, picture, StringRef()}, kMaxSeconds, 0,
                                &failure) != 0)
    return refuse("Graphviz could not lay out the graph" +
                  (failure.empty() ? "" : " (" + failure + ")") +
                  "; --out-node and --input-shape cut out a smaller one");
  auto svg = llvm::MemoryBuffer::getFile(picture);
  // Graphviz does not notice a full disk.
  if (svg && !(*svg)->getBuffer().ends_with("</svg>\n"))
    return refuse(
        "Graphviz's picture was cut short; is the temporary folder full?");
  return svg ? toStatus(writer.write(path, (*svg)->getBuffer()))
             : refuse(svg.getError().message());
}
