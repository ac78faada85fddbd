//===- ExpandHardSwish.h - For hardware with no hard-swish ------*- C++ -*-===//

#ifndef DOWNSTREAM_EXPANDHARDSWISH_H
#define DOWNSTREAM_EXPANDHARDSWISH_H

namespace downstream {

/// Registers `--expand-hard-swish`.
void registerExpandHardSwishPass();

} // namespace downstream

#endif // DOWNSTREAM_EXPANDHARDSWISH_H
