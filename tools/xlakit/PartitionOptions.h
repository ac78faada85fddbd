//===- PartitionOptions.h - The options of xlakit partition -----*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_PARTITIONOPTIONS_H
#define XLAKIT_TOOLS_XLAKIT_PARTITIONOPTIONS_H

#include "Commands.h"

#include <CLI/CLI.hpp>

namespace mlir::xlakit {

inline void addPartitionOptions(CLI::App &command, Arguments &arguments) {
  command
      .add_option("--accelerator", arguments.accelerator,
                  "tidl, ethos-u55, tflite-gpu, or a profile of your own")
      ->required()
      ->type_name("NAME|FILE");
  command
      .add_option("--deny", arguments.deny,
                  "Keep on the host: an operator or its code, flatten, "
                  "reshape, or a node's name or glob")
      ->type_name("RULE")
      ->allow_extra_args(false);
  // TIDL's spelling works, but stays out of the help.
  auto addList = [&](const std::vector<std::string> &rules) {
    for (const std::string &rule : rules)
      if (std::string bare = CLI::detail::trim_copy(rule); !bare.empty())
        arguments.deny.push_back(bare);
  };
  command.add_option_function<std::vector<std::string>>("--deny_list", addList)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->group("");
  command.add_flag("--all", arguments.allOps,
                   "Give each host op a row, even where many have one reason");
  command.add_flag("--json", arguments.json, "Print JSON");
  CLI::Option *svg =
      command.add_option("--svg", arguments.svg, "Draw where each op runs")
          ->type_name("FILE");
  CLI::Option *output =
      command
          .add_option("-o,--output", arguments.output,
                      "Write each piece as a .tflite, with a manifest")
          ->type_name("DIR");
  command
      .add_flag("--list-merges", arguments.listMerges,
                "Only say which layers absorb a reshape; needs no model")
      ->excludes(svg, output);
  command.get_option("model")->required(false);
  command.callback([&] {
    if (arguments.model.empty() && !arguments.listMerges)
      throw CLI::RequiredError("model");
  });
}

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_PARTITIONOPTIONS_H
