// Fires a shot into two layers of rock, and draws the waves in an upright slice through it.
#include <cmath>
#include <iostream>
#include <stenciltune/stenciltune.hpp>

#include "fields.hpp"

namespace {

constexpr stenciltune::Size size{384, 256, 320};
constexpr int wavelet_steps = 256;

/// Ricker's. Its last value is 0, and later steps read that.
std::vector<float> wavelet() {
  std::vector<float> values(wavelet_steps);
  for (int step = 0; step + 1 < wavelet_steps; ++step) {
    const double phase = std::pow((step - 70) / 16.0, 2);
    values[step] = static_cast<float>((1 - 2 * phase) * std::exp(-phase));
  }
  return values;
}

/// The square of the cells that sound covers in a step, at each depth.
std::vector<float> layers() {
  std::vector<float> values(size.depth, 0.42F * 0.42F);
  std::fill_n(values.begin(), size.depth / 2, 0.28F * 0.28F);
  return values;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw std::runtime_error("usage: seismic examples/seismic.json PICTURE.pgm");
  const auto shot = stenciltune::Library().stencil(words[1]);
  if (!has_gpu()) {
    std::cout << "There is no GPU to launch on.\n";
    return 0;
  }
  const std::vector<float> calm(size.width * size.height * size.depth);
  const auto rest = upload(calm), last = upload(calm), before_last = upload(calm);
  const auto courant2 = upload(layers()), source = upload(wavelet());
  shot.launch({{rest.get(), size},
               {rest.get(), size},
               {courant2.get(), {size.depth}},
               {source.get(), {wavelet_steps}}},
              {{last.get(), size}, {before_last.get(), size}});

  const auto slice = download(last.get() + size.height / 2 * size.width, size.width, size.depth,
                              size.width * size.height);
  const float peak = *std::max_element(slice.begin(), slice.end());
  write_picture(words[2], slice, size.width, [&](float u) { return 0.5F + u / peak; });
  std::cout << "The highest pressure in the slice is " << peak << ".\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
