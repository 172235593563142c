// GpuLaunchPart also runs where there is no GPU, on tests/support/mock_cuda.
#include <stenciltune/stenciltune.h>

#include <bit>
#include <cstring>
#include <stenciltune/stenciltune.hpp>

#include "cuda/device.hpp"
#include "stencil/model/read_stencil.hpp"
#include "stencil/model/reference.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

const char* const drift = R"json({"Stencil": {"Inputs": [{"Name": "u", "Type": "float"}],
  "Outputs": [{"Name": "v", "Type": "float", "Feeds": "u",
               "Expression": "0.5 * u(-2, 1) + u(1, -1) / 3 + x / width - y / height"}],
  "Reductions": [{"Name": "mass", "Op": "sum", "Expression": "u(0, 0) * exp(4.0 * x)"}],
  "Border": ["wrap", "reflect"], "Steps": 2}})json";

TEST(Part, AStencilSaysWhatHaloItsStepsNeed) {
  const auto halo = Library().stencil(drift).halo(3);
  EXPECT_EQ(halo.depth, (host::Extent{6, 3, 0}));
  EXPECT_EQ(halo.wraps, (std::array{true, false, false}));
  stenciltune_library* library = nullptr;
  stenciltune_stencil* stencil = nullptr;
  stenciltune_halo in_c{sizeof in_c, {}, {}, {}};
  ASSERT_EQ(stenciltune_library_open(nullptr, &library), STENCILTUNE_OK);
  ASSERT_EQ(stenciltune_stencil_open(library, "pyramid_down", &stencil), STENCILTUNE_OK);
  ASSERT_EQ(stenciltune_halo_of(stencil, 1, &in_c), STENCILTUNE_OK);
  EXPECT_EQ(std::to_array(in_c.multiple), (host::Extent{2, 2, 1}));
  stenciltune_stencil_close(stencil);
  stenciltune_library_close(library);
}

TEST(Part, AWrongOneIsRefusedByName) {
  const auto error_for = [](const host::Extent& first, const host::Extent& before,
                            const host::Extent& after) {
    const auto far = [](std::uint64_t index) { return std::bit_cast<void*>(index << 40); };
    return error_of([&] {
      Library().stencil(drift).launch_part(
          {.whole = {40, 20}, .first = first, .before = before, .after = after},
          {View(far(1), Type::float32, {18, 10})},
          {View(far(2), Type::float32, {18, 10}), View(far(3), Type::float64, {2})});
    });
  };
  EXPECT_THAT(error_for({0, 0, 0}, {4, 0, 0}, {4, 1, 0}),
              HasSubstr("along y, a halo of 1 is too thin: 2 step(s) need 2"));
  EXPECT_THAT(error_for({0, 0, 0}, {0, 0, 0}, {4, 2, 0}),
              HasSubstr("along x, a halo of 0 is too thin"));
  EXPECT_THAT(error_for({0, 0, 0}, {4, 2, 0}, {4, 2, 0}),
              HasSubstr("past the grid's edge, which does not wrap"));
  EXPECT_THAT(error_for({35, 0, 0}, {4, 0, 0}, {4, 2, 0}),
              HasSubstr("no part from 35 on of a grid of 40"));
}

class GpuLaunchPart : public GpuTest {};

TEST_F(GpuLaunchPart, FourPartsGiveTheBitsOfTheWhole) {
  constexpr std::int64_t width = 23, height = 13;
  std::vector<float> cells(width * height);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<float>(i * 37 % 101) / 7;
  const auto bytes_of = [](const std::vector<float>& values) {
    return Pixels(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  };
  std::vector expected{bytes_of(cells), Pixels(16, '\0')};
  run_reference(read_stencil(parse_config(drift, "drift")), {width, height}, 2, {bytes_of(cells)},
                expected);

  use_gpu(0);
  const Stream stream;
  const auto stencil = Library().stencil(drift);
  std::array<std::vector<PartialTotal>, 2> totals;
  for (const auto& [left, right, top, bottom] : std::vector<std::array<std::int64_t, 4>>{
           {0, 9, 0, 6}, {9, 23, 0, 6}, {0, 9, 6, 13}, {9, 23, 6, 13}}) {
    const GridPart part{.whole = {width, height},
                        .first = {left, top, 0},
                        .before = {4, top > 0 ? 2 : 0, 0},
                        .after = {5, top > 0 ? 0 : 2, 0}};
    const Size size{right - left + 9, bottom - top + 2};
    std::vector<float> held;
    held.reserve(cell_count(size));
    for (std::int64_t i = 0; i < cell_count(size); ++i)
      held.push_back(cells[(top - part.before[1] + i / size.width) * width +
                           (left - 4 + i % size.width + width) % width]);
    const DeviceMemory input(4 * held.size()), output(4 * held.size()),
        sums(2 * sizeof(PartialTotal));
    stream.upload(input.address(), bytes_of(held));
    stencil.launch_part(part, {View(std::bit_cast<float*>(input.address()), size)},
                        {View(std::bit_cast<float*>(output.address()), size),
                         View(std::bit_cast<double*>(sums.address()), {2})},
                        stream.get());
    const auto found = stream.download(output.address(), output.size());
    for (auto y = top; y < bottom; ++y) {
      EXPECT_EQ(found.substr(4 * ((y - top + part.before[1]) * size.width + 4), 4 * (right - left)),
                expected[0].substr(4 * (y * width + left), 4 * (right - left)));
    }
    for (std::size_t step = 0; step < 2; ++step)
      std::memcpy(&totals[step].emplace_back(),
                  &stream.download(sums.address(), sums.size())[step * sizeof(PartialTotal)],
                  sizeof(PartialTotal));
  }
  Pixels masses(16, '\0');
  for (std::size_t step = 0; step < 2; ++step)
    stencil.combine("mass", totals[step].data(), 4, &masses[8 * step]);
  EXPECT_EQ(masses, expected[1]);
}

}  // namespace
}  // namespace stenciltune::core
