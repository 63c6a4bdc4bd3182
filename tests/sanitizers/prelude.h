// Comes before every file of a sanitized build, precompiled.
#pragma once

#include <absl/base/config.h>

// The libraries were built without sanitizers, so their headers must keep the plain layouts.
#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_LEAK_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER

// The rest is here for speed alone.
#include <CLI/CLI.hpp>
#include <bits/stdc++.h>
#include <gmock/gmock.h>
#include <google/protobuf/generated_message_tctable_impl.h>
#include <google/protobuf/map_field.h>
#include <google/protobuf/wire_format.h>
#include <grpcpp/grpcpp.h>
#include <nlohmann/json.hpp>
#include <onnx/onnx_pb.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>
