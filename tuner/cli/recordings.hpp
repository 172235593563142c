#pragma once

#include "recording/recording.hpp"
#include "store/store.hpp"

namespace stenciltune::cli {

/// Gives a recording the size that `--size` names, and says so if its file is cut short.
core::Recording given_recording(core::Recording recording, const std::optional<std::string>& size);

enum class ExportFormat { winners, t4, kernel_tuner };
ExportFormat parse_export_format(std::string_view name);

/// Every trial of one job. `selected` must all be of one name, GPU and size; of those it takes the
/// latest, a measured one if there is any. `config` names a T1 file to take labels from.
std::string export_recording(const core::Store& store, const std::vector<core::JobRecord>& selected,
                             ExportFormat format, const std::optional<std::string>& config);

}  // namespace stenciltune::cli
