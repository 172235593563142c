#include "trial/session.hpp"

namespace stenciltune::core {
namespace {

constexpr double setup_timeout_seconds = 300;

}  // namespace

/// Each buffer is held as it starts and as it is worked on, an output as expected too, and the
/// copy that gives the floor takes as much again.
void Session::check_fits(const Workload& workload) const {
  constexpr double gib = 1 << 30;
  double needed = 0;
  for (const auto& buffer : workload.buffers)
    needed += static_cast<double>(buffer.bytes) * (buffer.role == Role::output ? 4 : 3);
  if (needed > static_cast<double>(gpu_.memory_bytes)) {
    refuse("size {} is too large: tuning it takes {:.1f} GiB, and the {} has {:.1f} GiB",
           workload.label, needed / gib, gpu_.name, static_cast<double>(gpu_.memory_bytes) / gib);
  }
}

Session::Session(const SessionOptions& options)
    : options_(options),
      worker_(options.worker_command),
      pool_(options.worker_command, options.compilers) {
  open();
}

void Session::open() {
  for (auto& [slot, workload] : workloads_) workload.is_loaded = false;
  const auto reply = worker_.ask(OpenRequest{options_.device}, setup_timeout_seconds, stop());
  if (!reply.verdict.is_correct())
    fail(ErrorKind::unavailable, "cannot open the GPU: {}", reply.verdict.reason);
  gpu_ = reply.gpu;
}

void Session::ensure_loaded(int slot) {
  if (!worker_.is_running()) open();
  auto& workload = workloads_.at(slot);
  if (workload.is_loaded) return;
  const auto verdict = worker_.ask(workload.request, setup_timeout_seconds, stop()).verdict;
  if (!verdict.is_correct()) {
    fail(ErrorKind::failed, "the reference kernel failed at {}: {}", workload.request.label,
         verdict.reason);
  }
  workload.is_loaded = true;
}

Session::Slot::Slot(Session& session, const Workload& workload)
    : session_(session), id_(session.next_slot_++) {
  session.check_fits(workload);
  LoadRequest request{id_, workload.label, workload.buffers, {}};
  if (workload.reference) {
    request.reference = {wait_for(session.compile(workload.reference->source), session.stop()),
                         workload.reference->launches};
    if (request.reference.binary.cubin.empty()) {
      fail(ErrorKind::failed, "the reference kernel does not compile: {}",
           compile_failure(request.reference.binary.log).reason);
    }
  }
  session.workloads_[id_] = {std::move(request)};
}

Session::Slot::~Slot() {
  const bool is_loaded = session_.workloads_.extract(id_).mapped().is_loaded;
  try {
    if (is_loaded && session_.worker_.is_running())
      session_.worker_.ask(UnloadRequest{id_}, setup_timeout_seconds, session_.stop());
  } catch (const std::exception&) {
    // The worker has been ended, which frees the memory just as well.
  }
}

Verdict Session::Slot::validate(const Executable& executable, double timeout_seconds) const {
  session_.ensure_loaded(id_);
  return session_.worker_.ask(ValidateRequest{id_, executable}, timeout_seconds, session_.stop())
      .verdict;
}

Reply Session::Slot::time(std::vector<Executable> executables, const TimingPlan& plan,
                          std::uint64_t copy_bytes, double timeout_seconds) const {
  session_.ensure_loaded(id_);
  return session_.worker_.ask(TimeRequest{id_, std::move(executables), plan, copy_bytes},
                              timeout_seconds, session_.stop());
}

}  // namespace stenciltune::core
