find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(images REQUIRED IMPORTED_TARGET libjpeg libpng)

# What `xla-run` and `xlakit run` share.
add_library(XlaKitRun STATIC
  Array.cpp
  Attachments.cpp
  BindInputs.cpp
  Console.cpp
  Files.cpp
  Image.cpp
  ImageInput.cpp
  InputFile.cpp
  Interrupt.cpp
  Labels.cpp
  Npy.cpp
  Npz.cpp
  Peak.cpp
  Report.cpp
  Run.cpp
  RuntimeStatus.cpp
  Tune/Bundle.cpp
  Tune/Contest.cpp
  Tune/LoadedCandidate.cpp
  Tune/Race.cpp
  Tune/Trial.cpp
  Tune/Tune.cpp
  Tune/Worker.cpp
)
set_source_files_properties(Peak.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
xlakit_share_headers(XlaKitRun)
target_link_libraries(XlaKitRun
  PUBLIC xlakit_runtime XlaKitText XlaKitTuning absl::statusor absl::str_format CLI11::CLI11
  PRIVATE XlaKitABI absl::strings nlohmann_json::nlohmann_json PkgConfig::images
          PkgConfig::libzip Threads::Threads)
