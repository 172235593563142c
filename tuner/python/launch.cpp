#include "python/launch.hpp"

#include <bit>

namespace stenciltune::python {

PlacedViews::PlacedViews(const PlannedLaunch& launch, std::span<const std::uintptr_t> addresses)
    : all_(launch.views), inputs_(launch.stencil.description().inputs.size()) {
  if (addresses.size() < all_.size() || all_.size() < inputs_)
    throw Error(ErrorKind::failed, "a launch has fewer arrays than its stencil");
  for (std::size_t i = 0; i < all_.size(); ++i) all_[i].data = std::bit_cast<void*>(addresses[i]);
}

void PlannedLaunch::check(Numbers numbers) const {
  std::vector<std::uintptr_t> far_apart(views.size());
  for (std::size_t i = 0; i < views.size(); ++i) far_apart[i] = (i + 1) << 52;
  const PlacedViews placed(*this, far_apart);
  Internals::check_launch(stencil, placed.inputs(), placed.outputs(), {std::move(numbers), steps},
                          extras);
}

void PlannedLaunch::on_gpu(std::span<const std::uintptr_t> addresses, std::uintptr_t stream,
                           Numbers numbers, bool waits) const {
  const PlacedViews placed(*this, addresses);
  void* scratch =
      addresses.size() > views.size() ? std::bit_cast<void*>(addresses.back()) : nullptr;
  stencil.launch_with(placed.inputs(), placed.outputs(), std::bit_cast<void*>(stream),
                      {std::move(numbers), steps, scratch, scratch_bytes, waits}, extras);
}

void PlannedLaunch::on_host(std::span<const std::uintptr_t> addresses, Numbers numbers,
                            bool may_use_gpu) const {
  const PlacedViews placed(*this, addresses);
  Internals::run_on_host(stencil, placed.inputs(), placed.outputs(), {std::move(numbers), steps},
                         extras, may_use_gpu);
}

}  // namespace stenciltune::python
