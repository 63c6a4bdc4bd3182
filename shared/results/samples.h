#pragma once

#include <cstddef>
#include <string>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/trial.pb.h"

namespace opgrid {

/// The measure that holds the median of the samples' errors.
inline constexpr const char* kTypicalErrorMeasure = "typical_error";

/// How many samples a trial judges, its own inputs included.
inline size_t CountJudged(const v1::Trial& trial) { return 1 + trial.more_samples().size(); }

/// The trial of one judged sample. It is calibrated as the whole is.
v1::Trial OnOneSample(const v1::Trial& trial, size_t index);

/// The trial whose inputs a result's outputs belong to. Only its error judges it.
v1::Trial OnWorstSample(const v1::Trial& trial, const v1::Result& result);

/// "a cosine of 0.9981". Empty if the result has no such measure.
std::string DescribeTaskMeasure(const v1::Result& result);
std::string FormatTaskMeasure(v1::TaskMeasure::Kind kind, double value);

/// "judged on 10 samples, and calibrated on 10 others; ...". Empty for a result without samples.
std::string DescribeSamples(const v1::Result& result);

}  // namespace opgrid
