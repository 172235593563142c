#include "cli/recordings.hpp"

#include "base/text.hpp"

namespace stenciltune::cli {

using namespace core;

Recording read_given_recording(const std::string& file, const std::optional<std::string>& size) {
  auto recording = read_recording(file);
  if (size) set_size(recording, parse_size(*size));
  if (recording.was_cut_short) {
    fmt::print(stderr, "{}: is cut short; its {} whole results are used\n", printable(file),
               recording.trials.size());
  }
  return recording;
}

}  // namespace stenciltune::cli
