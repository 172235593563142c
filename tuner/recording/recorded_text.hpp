#pragma once

#include <cstdint>
#include <string>

#include "base/files.hpp"

namespace stenciltune::core {

inline constexpr std::uint64_t max_recording_bytes = std::uint64_t{1} << 30;

struct RecordedText {
  std::string json;
  bool was_cut_short = false;
};

/// A file's bytes, unzipped if they are gzipped. Of gzip data that is cut short, what there is.
std::string read_unzipped(const Path& path);

/// A recording's text made standard JSON: Python's NaN and Infinity become null, and a file that is
/// cut short is closed after its last whole entry.
RecordedText standard_json(const std::string& text, const Path& path);

}  // namespace stenciltune::core
