// A lid slides over a square box of fluid, at a Reynolds number of 1,000. This draws the fluid's
// speed once it has settled. The lattice holds each population less its value at rest.
#include <cmath>
#include <iostream>
#include <stenciltune/stenciltune.hpp>

#include "fields.hpp"

int main(int count, char** words) try {
  if (count != 3) throw std::runtime_error("usage: cavity examples/cavity.json PICTURE.pgm");
  const auto flow = stenciltune::Library().stencil(words[1]);
  if (!has_gpu()) {
    std::cout << "There is no GPU to launch on.\n";
    return 0;
  }
  constexpr std::int64_t side = 512;
  constexpr stenciltune::Size size{side, side};
  const std::vector<float> at_rest(9 * side * side);
  const auto first = upload(at_rest), last = upload(at_rest);
  const auto speed = upload(std::vector<float>(side * side));
  flow.launch({{first.get(), size}}, {{last.get(), size}, {speed.get(), size}});

  const auto speeds = download(speed.get(), side, side, side);
  write_picture(words[2], speeds, side, [](float share) { return std::sqrt(share); });
  float fastest = 0;
  for (auto y = side / 2; y < side; ++y) fastest = std::max(fastest, speeds[y * side + side / 2]);
  std::cout << "Under the vortex, the fluid flows back at " << fastest << " of the lid's speed.\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
