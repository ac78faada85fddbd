//===- Trial.h - Made-up values for a kernel --------------------*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_TRIAL_H
#define XLAKIT_RUN_TUNE_TRIAL_H

#include "Run/Array.h"
#include "Tuning/Candidates.h"

namespace xlart {

/// No one range of inputs suits all kernels. Sums of positive ones saturate,
/// and signed ones give NaN for a root, and are bad indices.
enum class Trial { Signed, Positive };

/// Returns what `CandidatePart::Upload` takes, which is the same each time.
std::vector<Array> makeTensors(const TunableKernel &kernel, Trial trial);

/// Returns how `actual` differs from `expected`, two values of an output of
/// `kernel`, or "" if it is only by rounding.
std::string findDifference(const TunableKernel &kernel, const Array &actual,
                           const Array &expected);

/// Returns true if `outputs` hold two different numbers. If they are all NaN,
/// or all saturate, a wrong kernel would give them too.
bool isTelling(std::span<const Array> outputs);

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_TRIAL_H
