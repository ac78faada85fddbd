//===- Device.cpp - What kernels may assume of a GPU ----------------------===//

#include "Dialect/Vulkan/IR/Device.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::xlakit::vulkan;

namespace {
struct Number {
  StringLiteral name;
  int64_t Device::*field;
  /// Anything above `useful` counts as that.
  int64_t least, useful;
};
} // namespace

// Kernels count bytes in 32 bits, with a sign.
static constexpr Number kNumbers[] = {
    {"storage-buffers", &Device::storageBuffers, Device().storageBuffers, 32},
    {"buffer-bytes", &Device::bufferBytes, Device().bufferBytes, 1 << 30},
    {"shared-bytes", &Device::sharedBytes, Device().sharedBytes, 64 << 10},
    {"workgroup-size", &Device::workgroupSize, Device().workgroupSize, 1024},
    {"compute-units", &Device::computeUnits, 1, 1024},
    {"subgroup-size", &Device::subgroupSize, 1, 128}};

static constexpr std::pair<StringLiteral, bool Device::*> kFlags[] = {
    {"discrete", &Device::isDiscrete},
    {"int64", &Device::hasInt64},
    {"float16", &Device::hasFloat16},
    {"integer-dot", &Device::hasIntegerDot},
    {"subgroup-arithmetic", &Device::hasSubgroupArithmetic}};

/// The limits are those of a vendor's lesser chips, and the compute units those
/// of a usual one.
static constexpr std::pair<StringLiteral, StringLiteral> kVendors[] = {
    {"adreno", "storage-buffers=24,shared-bytes=32768,workgroup-size=512,"
               "compute-units=4,subgroup-size=64"},
    {"mali", "storage-buffers=32,shared-bytes=32768,workgroup-size=256,"
             "compute-units=8,subgroup-size=16"},
    {"amd", "storage-buffers=32,buffer-bytes=1073741824,shared-bytes=32768,"
            "workgroup-size=1024,compute-units=32,subgroup-size=64,discrete,"
            "int64,subgroup-arithmetic"},
    {"intel", "storage-buffers=32,shared-bytes=32768,workgroup-size=256,"
              "compute-units=6,subgroup-size=16,subgroup-arithmetic"},
    {"nvidia", "storage-buffers=32,buffer-bytes=1073741824,shared-bytes=49152,"
               "workgroup-size=1024,compute-units=40,subgroup-size=32,discrete,"
               "int64,subgroup-arithmetic"}};

static bool parseMatrix(Device &device, StringRef text) {
  MatrixShape shape{};
  if (text.consumeInteger(10, shape.rows) || !text.consume_front("x") ||
      text.consumeInteger(10, shape.columns) || !text.consume_front("x") ||
      !llvm::to_integer(text, shape.depth, 10) || !shape.isUsable())
    return false;
  device.matrix = shape;
  return true;
}

/// Returns the first word that it does not understand, or an empty string.
static StringRef apply(Device &device, StringRef description);

static bool applyWord(Device &device, StringRef word) {
  auto [key, value] = word.split('=');
  for (const Number &number : kNumbers) {
    int64_t given = 0;
    if (key == number.name && llvm::to_integer(value, given, 10) &&
        given >= number.least) {
      device.*number.field = given;
      return true;
    }
  }
  for (auto [name, field] : kFlags)
    if (word == name)
      return device.*field = true;
  for (auto [name, words] : kVendors)
    if (word == name)
      return apply(device, words).empty();
  return key == "matrix" && parseMatrix(device, value);
}

static StringRef apply(Device &device, StringRef description) {
  SmallVector<StringRef> words;
  llvm::SplitString(description, words, ", ");
  for (StringRef word : words)
    if (!applyWord(device, word))
      return word;
  return {};
}

void Device::clamp() {
  for (const Number &number : kNumbers)
    this->*number.field =
        std::clamp(this->*number.field, number.least, number.useful);
}

std::optional<Device> Device::parse(StringRef description,
                                    MLIRContext *context) {
  Device device;
  StringRef wrong = apply(device, description);
  device.clamp();
  if (wrong.empty())
    return device;
  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error << "the device description has '" << wrong << "', but ";
  const Number *number = llvm::find_if(kNumbers, [&](const Number &known) {
    return known.name == wrong.split('=').first;
  });
  if (number != std::end(kNumbers)) {
    error << number->name << " must be a whole number from " << number->least
          << " up";
  } else {
    error << "may have only ";
    for (StringRef name : llvm::make_first_range(kVendors))
      error << name << ", ";
    for (const Number &known : kNumbers)
      error << known.name << "=N, ";
    for (StringRef name : llvm::make_first_range(kFlags))
      error << name << ", ";
    error << "and matrix=MxNxK in eights up to 64";
  }
  error.attachNote() << "'xla-run --list-devices' describes each device";
  return std::nullopt;
}

std::optional<MatrixGrid> Device::divideIntoMatrices(const Schedule &s) const {
  // A kernel that names its subgroup size can't have more on some devices.
  constexpr int64_t kMaxSubgroups = 32;
  int64_t tiles = s.blockHeight * s.blockWidth;
  if (!matrix || !hasFloat16 || tiles % subgroupSize != 0 ||
      s.getWorkgroupSize() > kMaxSubgroups * subgroupSize ||
      s.steps % matrix->depth != 0)
    return std::nullopt;
  std::optional<MatrixGrid> best;
  for (int64_t across = 1, all = tiles / subgroupSize; across <= all;
       ++across) {
    int64_t rows = all / across * matrix->rows,
            columns = across * matrix->columns;
    if (all % across != 0 || s.getBlockRows() % rows != 0 ||
        s.getBlockColumns() % columns != 0)
      continue;
    MatrixGrid grid{across, s.getBlockRows() / rows,
                    s.getBlockColumns() / columns};
    if (!best || grid.height + grid.width < best->height + best->width)
      best = grid;
  }
  return best;
}
