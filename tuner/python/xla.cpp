#include "python/xla.hpp"

#include <xla/ffi/api/ffi.h>

#include <bit>
#include <mutex>

namespace stenciltune::python {
namespace {

namespace ffi = xla::ffi;

struct KeptLaunch {
  PlannedLaunch launch;
  Numbers numbers;
};

struct KeptLaunches {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const KeptLaunch>, std::less<>> by_key;
};

/// Never destroyed, since XLA's threads may still run while the process ends.
KeptLaunches& kept_launches() {
  static auto& kept = *new KeptLaunches;
  return kept;
}

std::shared_ptr<const KeptLaunch> kept_launch(std::string_view key) {
  auto& [mutex, by_key] = kept_launches();
  const std::lock_guard lock(mutex);
  const auto found = by_key.find(key);
  if (found == by_key.end())
    throw Error(ErrorKind::bad_input, "this stencil was traced in another process; trace it here");
  return found->second;
}

template <class Run>
ffi::Error handle(std::string_view key, ffi::RemainingArgs operands, ffi::RemainingRets results,
                  const Run& run) {
  try {
    std::vector<std::uintptr_t> addresses;
    const auto add = [&](const ffi::AnyBuffer& buffer) {
      addresses.push_back(std::bit_cast<std::uintptr_t>(buffer.untyped_data()));
    };
    for (std::size_t i = 0; i < operands.size(); ++i) add(*operands.get<ffi::AnyBuffer>(i));
    for (std::size_t i = 0; i < results.size(); ++i) add(**results.get<ffi::AnyBuffer>(i));
    const auto kept = kept_launch(key);
    // Operands past the inputs are the zeros that outputs with a margin start as.
    const auto inputs = kept->launch.stencil.description().inputs.size();
    addresses.erase(addresses.begin() + inputs, addresses.begin() + operands.size());
    run(*kept, addresses);
    return ffi::Error::Success();
  } catch (const std::exception& error) {
    return ffi::Error::InvalidArgument(error.what());
  }
}

ffi::Error on_xla_stream(void* stream, ffi::RemainingArgs operands, ffi::RemainingRets results,
                         std::string_view key) {
  return handle(key, operands, results, [&](const KeptLaunch& kept, const auto& addresses) {
    kept.launch.on_gpu(addresses, std::bit_cast<std::uintptr_t>(stream), kept.numbers, false);
  });
}

ffi::Error on_xla_host(ffi::RemainingArgs operands, ffi::RemainingRets results,
                       std::string_view key) {
  return handle(key, operands, results, [&](const KeptLaunch& kept, const auto& addresses) {
    kept.launch.on_host(addresses, kept.numbers, false);
  });
}

XLA_FFI_DEFINE_HANDLER(gpu_handler, on_xla_stream,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::PlatformStream<void*>>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attr<std::string_view>("launch"));
XLA_FFI_DEFINE_HANDLER(
    cpu_handler, on_xla_host,
    ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attr<std::string_view>("launch"));

}  // namespace

void keep_for_xla(const std::string& key, PlannedLaunch launch, Numbers numbers) {
  launch.check(numbers);
  auto& [mutex, by_key] = kept_launches();
  const std::lock_guard lock(mutex);
  by_key[key] = std::make_shared<const KeptLaunch>(std::move(launch), std::move(numbers));
}

void* xla_gpu_handler() { return reinterpret_cast<void*>(gpu_handler); }
void* xla_cpu_handler() { return reinterpret_cast<void*>(cpu_handler); }

}  // namespace stenciltune::python
