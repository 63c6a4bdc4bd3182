#pragma once

#include <string>
#include <string_view>

#include "opgrid/v1/run.pb.h"

// Where each page is. routes.cc reads these addresses.
namespace opgrid {

std::string RunPath(std::string_view run);
/// A run's page, with a whole model's cell open.
std::string ModelCellPath(std::string_view run, std::string_view model, std::string_view toolchain);
std::string SuitePath(std::string_view suite);
/// With an empty run, it is the form that asks for the run.
std::string ComparisonPath(std::string_view old_run, std::string_view new_run);

/// Fills in `run.page`, unless `pages_url` is empty.
void AddPage(std::string_view pages_url, v1::Run& run);

}  // namespace opgrid
