#pragma once

#include <string>
#include <string_view>

#include "opgrid/v1/result.pb.h"

// What a whole model costs, in words. Each time says what kind of figure it is.
namespace opgrid {

/// How the model is cut up, and by what. Empty if it has no node on the CPU, or nobody knows.
std::string DescribeCuts(const v1::Result& placed);

/// "Softmax×6: 6 cuts, 576 KiB crossing, 0.02% of the arithmetic".
std::string DescribeFallback(const v1::Fallback& fallback);

/// "7", or "at least 7" where only the graph tells. Empty if it is unknown.
std::string DescribePartitions(const v1::Result& placed);

/// The most telling of kTimeMeasures that the result has. Null if it has none.
const char* ChooseTime(const v1::Result& result);

/// "4.12 ms" or "1.23M cycles".
std::string FormatTime(std::string_view measure, double value);

/// "measured time", "estimate" or "floor".
std::string_view NameTime(std::string_view measure);

/// For a table: "4.12 ms, estimate at level 0". Empty if it has no time.
std::string LabelTime(const v1::Result& result);

/// The same as a clause: "the vendor estimates 4.12 ms for the NPU's part, at ...".
std::string DescribeTime(const v1::Result& result);

}  // namespace opgrid
