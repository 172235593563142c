#include "base/text.hpp"
#include "stencil/model/read_stencil.hpp"
#include "stencil/model/reference.hpp"
#include "stencil/model/test_values.hpp"
#include "support/support.hpp"

namespace stenciltune::core {
namespace {

/// Stored results are found by a stencil's identity, and users rely on its bits. Neither may
/// change.
// clang-format off
const std::map<std::string, std::pair<std::string, std::string>> identities_and_outputs{
    {"acoustic8", {"de0057424346f495", "ac7526159e4719bd"}},
    {"bilateral5", {"94f9713e78a6a463", "77eacd874a31fde4"}},
    {"box27", {"f60abcabd5ad43ff", "1a73230d167f815d"}},
    {"box5", {"e6682fbed42e6622", "02c35cb701d6a873"}},
    {"channel_diffusion", {"3d65b95ebf47bde8", "9be65eeea46f9a6b"}},
    {"conv15", {"e2ad9b439daba25f", "88022a15792ce2a0"}},
    {"conv3", {"268eace6d62fac7c", "a1acac20f6af81e6"}},
    {"conv5", {"ae22e3b0d28d91b9", "9fe0d6da150a6694"}},
    {"conv7", {"5978b44e0c5b8b4b", "28ee4dc5b0137037"}},
    {"demosaic", {"7ee12ef21398aaad", "bca0d4fb76717288"}},
    {"dilate5", {"7de15cdf8379ee4a", "9ef0a7218de3c82d"}},
    {"erode3", {"c6307c98e8513351", "7da451183152d18f"}},
    {"fdtd3d", {"9167999b0557c1fd", "8e762dd2db2d5ecc"}},
    {"gaussian3", {"f3763253ead3f330", "43ac2c6604ec264f"}},
    {"gaussian3_rgb", {"a4278784ab5638c5", "d638f61c383db82b"}},
    {"gaussian3_rgbx", {"184480d086506015", "b57116b87caae572"}},
    {"gaussian5", {"b34877ad99570ef5", "9a376400d1fe0671"}},
    {"guided_bilateral", {"e642f828e0cd34d3", "ceb874d4d58284d5"}},
    {"guided_filter", {"98b77a68e04e40fc", "043b980505068f1a"}},
    {"harris", {"eb8db91b1c26dcc8", "3ed0e035d2b09316"}},
    {"heat3d", {"666981f166b95234", "d76d68e2cf8a557d"}},
    {"j2d5pt", {"c55a929e2a06fa3d", "b97de27e7b43b96f"}},
    {"j3d27pt", {"74c905a77d1a3919", "86ab179e43f24561"}},
    {"j3d7pt", {"9a9511ef3e328f41", "8ca4eec0a7f68963"}},
    {"j3d7pt_float", {"1d1ccf4e06314a6b", "b3d356094bd6af48"}},
    {"jacobi", {"6ec5f712b95b8d2f", "e2e3f2998df511d0"}},
    {"jacobi1000", {"6ec5f712b95b8d2f", "7dcffa6ba60cac30"}},
    {"laplacian", {"9f3a99c27464f653", "28234cefee0007ef"}},
    {"lbm_d3q19", {"c3d22712d0c559c1", "03fe9efb41cc7626"}},
    {"life", {"4bba6625abbed418", "5d7cfbf3b141fc87"}},
    {"median3", {"7a3776d40c11b327", "d3cf6028dac92ed1"}},
    {"median5", {"8398448a6ca7a4d2", "b88f4842c807c6e2"}},
    {"multigrid", {"38de99ad2c290f3c", "e8b5ee2ce2385241"}},
    {"opening5", {"1111635ac7e24432", "42c76cd95a07d99d"}},
    {"pyramid_down", {"6710e14b52dbad26", "a8b2fd57cb6bc0e8"}},
    {"pyramid_up", {"36034e3c27b1ce5d", "a9c211a712bce58f"}},
    {"red_black", {"83e7a6f8eaeac907", "cf9f130fa4af47cd"}},
    {"separable31", {"89d23f61df002e6c", "048dd11ab549321a"}},
    {"shallow_water", {"aa7d3e21c4f79308", "5b0d9c43426b9ee0"}},
    {"sharpen", {"c7d1cc6634ff4d58", "ca47261c409e6357"}},
    {"sobel_magnitude", {"da7cd48ebb1e2c4a", "b7bf0f51f29f777f"}},
    {"sobel_x", {"83333b3bc0c6c8eb", "b52a4ab1a2940ee1"}},
    {"ssim", {"bde59ffdff298a4a", "1a2a66efd8aa5090"}},
    {"star3d_r4", {"06ac7cd16057b4b2", "38b84b02db64e89d"}},
    {"thin_edges", {"d112feb03c5d058f", "b35d28dbceef8e5b"}},
    {"unsharp_mask", {"c26fd1a4f5ab8d4b", "b378d4ec371ea6fd"}},
    {"wave", {"5933cca9875682bd", "fc7adda8a15ce01c"}},
};
// clang-format on

std::string hash_of_outputs(const Stencil& stencil) {
  const Size size{23, 19, stencil.dimensions == 3 ? 11 : 1};
  const int steps = std::min(stencil.steps, 3);
  std::vector<Pixels> inputs;
  for (const auto& input : stencil.inputs) {
    auto& pixels = inputs.emplace_back(input.stored_bytes(size, steps), '\0');
    const auto count = std::ssize(pixels) / size_of(input.type);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto kind =
          i < count / 2 || is_real(input.type) ? ValueKind::positive : ValueKind::binary;
      store_element(input.type, test_value(input.type, kind, scrambled(inputs.size(), i)),
                    &pixels[i * size_of(input.type)]);
    }
  }
  std::vector<Pixels> outputs;
  outputs.reserve(stencil.outputs.size());
  for (const auto& output : stencil.outputs)
    outputs.emplace_back(output.stored_bytes(size, steps), '\0');
  run_reference(stencil, size, steps, inputs, outputs);
  return content_hash(join(outputs, ""));
}

TEST(CataloguePins, EachStencilKeepsItsIdentityAndItsBits) {
  for (const auto& name : catalogue_names()) {
    const auto stencil = read_stencil(load_config(name));
    const std::pair found{identity_of(stencil), hash_of_outputs(stencil)};
    const auto pinned = identities_and_outputs.find(name);
    EXPECT_TRUE(pinned != identities_and_outputs.end() && pinned->second == found)
        << fmt::format(R"({{"{}", {{"{}", "{}"}}}},)", name, found.first, found.second);
  }
}

}  // namespace
}  // namespace stenciltune::core
