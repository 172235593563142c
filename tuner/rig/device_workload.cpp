#include "rig/device_workload.hpp"

#include "base/size.hpp"
#include "problem/agreed_nans.hpp"
#include "rig/execute.hpp"

namespace stenciltune::core {
namespace {

constexpr std::uint64_t guard_bytes = 16 << 10;
constexpr unsigned char guard_pattern = 0x5b;

std::uint64_t padded(const Buffer& buffer) { return round_up<std::uint64_t>(buffer.bytes, 512); }

/// A run writes it before it reads it, so it is as warm as it would be in use.
bool is_shared_by_copies(const Buffer& buffer) {
  return buffer.role == Role::scratch && !buffer.user;
}

}  // namespace

DeviceWorkload::DeviceWorkload(LoadRequest request, const Gpu& gpu, const RigKernels& kernels,
                               const Stream& stream)
    : workload_{std::move(request.label), std::move(request.buffers)},
      reference_(std::move(request.reference)),
      kernels_(kernels),
      stream_(stream) {
  for (const auto& buffer : workload_.buffers) {
    if (buffer.user && !user_kernels_) user_kernels_.emplace(gpu, stream);
    const auto size = padded(buffer) + 2 * guard_bytes;
    memory_.push_back({DeviceMemory(size),
                       DeviceMemory(size),
                       buffer.role == Role::output ? DeviceMemory(size) : DeviceMemory(),
                       {}});
  }
  set_up();
}

void DeviceWorkload::set_up() {
  const auto& buffers = workload_.buffers;
  const auto put = [&](const DeviceMemory& memory, const std::string& bytes) {
    stream_.fill(memory.address(), guard_pattern, memory.size());
    if (!bytes.empty()) stream_.upload(memory.address() + guard_bytes, bytes);
  };
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    put(memory_[i].start, buffers[i].contents);
    if (buffers[i].role == Role::output) put(memory_[i].expected, buffers[i].expected);
    if (const auto& array = buffers[i].user; array && user_kernels_) {
      user_kernels_->fill(memory_[i].start.address() + guard_bytes, buffers[i].bytes, array->format,
                          array->start);
      user_kernels_->fill(memory_[i].expected.address() + guard_bytes, buffers[i].bytes,
                          array->format, array->expected);
    } else if (buffers[i].role == Role::input && buffers[i].contents.empty()) {
      kernels_.fill(memory_[i].start.address() + guard_bytes, buffers[i].bytes, buffers[i].type, i);
    }
  }
  inputs_are_fresh_ = false;
  if (!reference_.launches.empty()) run_reference();
  checksum_ = checksum();
}

void DeviceWorkload::run_reference() {
  // An output starts as the complement of its result, so that no unwritten cell passes by luck.
  // The second run then shows what the reference itself leaves unwritten.
  const auto& buffers = workload_.buffers;
  Kernels kernels;
  for (const auto& binary : reference_.binaries)
    kernels.push_back(std::make_shared<const Kernel>(binary));
  run(kernels, reference_.launches);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].role != Role::output || !buffers[i].contents.empty() || buffers[i].user)
      continue;
    kernels_.complement(memory_[i].start.address(), memory_[i].live.address(),
                        memory_[i].live.size());
  }
  run(kernels, reference_.launches);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const auto& [start, live, expected, copies] = memory_[i];
    const auto& array = buffers[i].user;
    if (buffers[i].role != Role::output || !buffers[i].expected.empty()) continue;
    if (!array) {
      stream_.copy(expected.address(), live.address(), live.size());
    } else if (array->expected.kind == Fill::Kind::none) {
      // Without the guard bands, where a user's reference may have written too.
      stream_.copy(expected.address() + guard_bytes, live.address() + guard_bytes,
                   buffers[i].bytes);
    }
  }
  stream_.wait();
}

void DeviceWorkload::run(const Kernels& kernels, const std::vector<Launch>& launches) {
  std::vector<CUdeviceptr> addresses;
  for (std::size_t i = 0; i < memory_.size(); ++i) {
    const auto& memory = memory_[i];
    if (workload_.buffers[i].role != Role::input || !inputs_are_fresh_) {
      stream_.copy(memory.live.address(), memory.start.address(), memory.start.size());
    }
    addresses.push_back(memory.live.address() + guard_bytes);
  }
  inputs_are_fresh_ = false;
  set_constants(kernels);
  if (user_kernels_ && !launches.empty()) check_arguments(*kernels.front(), launches.front());
  enqueue(kernels, launches, addresses, stream_);
}

void DeviceWorkload::set_constants(const Kernels& kernels) const {
  for (std::size_t i = 0; i < memory_.size(); ++i) {
    const auto& buffer = workload_.buffers[i];
    if (!buffer.user || buffer.user->symbol.empty()) continue;
    copy_to_symbol(*kernels.front(), buffer.user->symbol, memory_[i].start.address() + guard_bytes,
                   buffer.bytes, stream_);
  }
}

Verdict DeviceWorkload::compare() const {
  Verdict right;
  for (std::size_t i = 0; i < memory_.size(); ++i) {
    const auto& buffer = workload_.buffers[i];
    const auto got = memory_[i].live.address();
    const auto expected =
        (buffer.role == Role::output ? memory_[i].expected : memory_[i].start).address();
    const auto whole = memory_[i].live.size();
    if (buffer.role == Role::unchecked) continue;
    if (buffer.role == Role::output && buffer.user && user_kernels_) {
      auto verdict = user_kernels_->compare(workload_, buffer, *buffer.user,
                                            {got, expected, guard_bytes, whole});
      if (!verdict.is_correct()) return verdict;
      if (!has_caveat(right)) right = std::move(verdict);
      continue;
    }
    const auto after = guard_bytes + padded(buffer);
    using Span = std::pair<std::uint64_t, std::uint64_t>;
    const auto spans = buffer.role == Role::scratch
                           ? std::vector<Span>{{0, guard_bytes}, {after, guard_bytes}}
                           : std::vector<Span>{{0, whole}};
    for (const auto& [start, length] : spans) {
      const auto difference = kernels_.compare(got + start, expected + start, length, buffer.type);
      if (difference.count == 0) continue;
      const auto offset = start + difference.first_offset;
      const auto value = [&](CUdeviceptr base) {
        return load_element(buffer.type,
                            stream_.download(base + offset, size_of(buffer.type)).data());
      };
      return wrong_values(workload_, buffer, static_cast<std::int64_t>(offset - guard_bytes),
                          difference.count, value(got), value(expected));
    }
  }
  return right;
}

std::uint64_t DeviceWorkload::checksum() const {
  std::uint64_t sum = 0;
  for (const auto& memory : memory_) {
    sum += kernels_.checksum(memory.start.address(), memory.start.size()) +
           kernels_.checksum(memory.expected.address(), memory.expected.size());
  }
  return sum;
}

Verdict DeviceWorkload::validate(const Kernels& kernels, const std::vector<Launch>& launches) {
  run(kernels, launches);
  auto verdict = compare();
  if (!verdict.is_correct() && checksum() != checksum_) {
    // A wild store, maybe an earlier candidate's, has hit the data that candidates are judged by.
    set_up();
    run(kernels, launches);
    verdict = compare();
  }
  inputs_are_fresh_ = verdict.is_correct();
  return verdict;
}

std::uint64_t DeviceWorkload::bytes() const {
  std::uint64_t total = 0;
  for (const auto& buffer : workload_.buffers)
    total += is_shared_by_copies(buffer) ? 0 : buffer.bytes;
  return total;
}

std::vector<std::vector<CUdeviceptr>> DeviceWorkload::copies(std::size_t count) {
  std::vector<std::vector<CUdeviceptr>> addresses(count);
  for (std::size_t i = 0; i < memory_.size(); ++i) {
    auto& memory = memory_[i];
    const auto& buffer = workload_.buffers[i];
    if (is_shared_by_copies(buffer)) {
      for (auto& copy : addresses) copy.push_back(memory.live.address() + guard_bytes);
      continue;
    }
    const auto size = memory.start.size();
    const bool is_new = memory.copies.size() < (count - 1) * size;
    // A user's kernel may read what it writes, so each candidate is timed from the same start.
    const bool is_reset = user_kernels_ && buffer.role != Role::input;
    if (is_new) memory.copies = DeviceMemory((count - 1) * size);
    for (std::size_t copy = 0; copy < count; ++copy) {
      const auto address =
          copy == 0 ? memory.live.address() : memory.copies.address() + (copy - 1) * size;
      if (!buffer.sample.empty()) {
        if (copy == 0 || is_new) stream_.upload(address + guard_bytes, buffer.sample);
      } else if (buffer.role == Role::input && !buffer.user && is_real(buffer.type)) {
        if (copy == 0 || is_new)
          kernels_.fill_ordinary(address + guard_bytes, buffer.bytes, buffer.type, i);
      } else if (is_reset || (copy == 0 ? !inputs_are_fresh_ : is_new)) {
        stream_.copy(address, memory.start.address(), size);
      }
      addresses[copy].push_back(address + guard_bytes);
    }
  }
  inputs_are_fresh_ = false;  // Nothing checks what a timed run does to them.
  return addresses;
}

}  // namespace stenciltune::core
