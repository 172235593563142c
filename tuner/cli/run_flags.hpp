#pragma once

#include "cli/options.hpp"

namespace stenciltune::cli {

struct RunFlags {
  CommonOptions common;
  std::string config;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> settings;
  std::optional<std::string> size;

  void declare(const Command& command) {
    command.required("CONFIG", "", config, config_help);
    command.list("--in", "[NAME=]FILE", inputs,
                 "An input image or table; .npy axes are [z,] y, x [, channel]");
    command.list(output_flags, "[NAME=]FILE", outputs, "Where to write an output or a reduction");
    command.option("--size", "WxH[xD]", size, "The job's size, where no input shows it");
    command.list("--set", "PARAM=VALUE", settings, "A parameter, in place of the best known value");
    common.declare(command);
  }

  /// The emulator is given every launch at once.
  void check_steps(int steps) const {
    constexpr int most_emulated = 100'000;
    if (common.device().kind == Device::Kind::emulator && steps > most_emulated) {
      refuse("{} steps are past the emulator's limit of {}; use a GPU or --device reference", steps,
             most_emulated);
    }
  }
};

}  // namespace stenciltune::cli
