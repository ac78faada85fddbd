//===- xla-run.cpp - Runs model.so with the runtime alone -----------------===//

#include "Run/CommandLine.h"
#include "Run/Tune/Bundle.h"

int main(int argc, char **argv) {
  CLI::App app("Runs a model that 'xlakit compile' made.", "xla-run");
  app.footer("Example: xla-run model.so --inputs photo.jpg --print-top 5");
  std::string path;
  xlart::RunOptions options;
  app.add_option("model", path, "The compiled model, or a bundle to tune")
      ->required()
      ->type_name("");
  app.add_option("--signature", options.signature, "The signature to run")
      ->type_name("KEY");
  xlart::addKernelOption(app, options.customOpLibraries);
  xlart::addRunOptions(app, options);
  xlart::TuneOptions tuning;
  xlart::addTuneOptions(app, tuning);
  if (std::optional<int> status = xlart::parseCommandLine(app, argc, argv))
    return *status;
  if (!xlart::isBundle(path))
    return xlart::finish(xlart::runModel(path, options));
  tuning.output = options.outputs;
  tuning.device = options.device;
  return xlart::finish(xlart::printLines(xlart::tuneBundle(path, tuning)));
}
