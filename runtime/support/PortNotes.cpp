//===- PortNotes.cpp - What a model says of its ports ---------------------===//

#include "PortNotes.h"

#include <iomanip>
#include <sstream>

using namespace xlart;

static constexpr std::string_view kHeading = "xlakit-ports\n";
static constexpr std::pair<std::string_view,
                           std::map<std::string, std::string> PortNotes::*>
    kKeys[] = {{"mean", &PortNotes::means},
               {"scale", &PortNotes::scales},
               {"labels", &PortNotes::labels}};

std::string PortNotes::toText() const {
  std::ostringstream lines;
  for (auto [key, field] : kKeys)
    for (const auto &[port, value] : this->*field)
      lines << key << ' ' << std::quoted(port) << ' ' << std::quoted(value)
            << '\n';
  return lines.view().empty() ? "" : std::string(kHeading) + lines.str();
}

PortNotes PortNotes::parse(const std::string &text) {
  PortNotes notes;
  std::istringstream lines(
      text.starts_with(kHeading) ? text.substr(kHeading.size()) : "");
  for (std::string word, port, value;
       lines >> word >> std::quoted(port) >> std::quoted(value);)
    for (auto [key, field] : kKeys)
      if (word == key)
        (notes.*field)[port] = value;
  return notes;
}
