#pragma once

#include "shared/compare/tensors.h"

namespace opgrid {

/// Judges a whole model's float output part by part, each on its own scale. `by_element` is what
/// the tolerances for single elements made of it. `mask_from` is as MaskThreshold gives it.
Difference JudgeByParts(const TensorView& expected, const TensorView& actual,
                        const Allowance& allowance, Number mask_from, Difference by_element);

}  // namespace opgrid
