// A worker that pretends to have a GPU and a compiler. support/fake_gpu.hpp describes its script.
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <map>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cuda/device.hpp"
#include "problem/agreed_nans.hpp"
#include "trial/worker.hpp"

namespace stenciltune::core {
namespace {

std::string setting(const std::string& name) {
  return environment_variable(("FAKE_GPU_" + name).c_str()).value_or("");
}

void write_log(const std::string& event) {
  if (const auto file = setting("LOG"); !file.empty())
    std::ofstream(file, std::ios::app) << fmt::format("{} {}\n", getpid(), event);
}

[[noreturn]] void hang() {
  while (true) pause();
}

std::string block_of(const Executable& executable) {
  const auto& block = executable.launches.at(0).block;
  return fmt::format("{}x{}", block[0], block[1]);
}

std::string fate_of(const Executable& executable) {
  for (const auto& entry : split(setting("FATES"), ' ')) {
    if (entry.starts_with(block_of(executable) + "=")) return split(entry, '=')[1];
  }
  return "";
}

double scale() { return parse_real(setting("SCALE")).value_or(1); }

double time_of(const Executable& executable) {
  const auto& block = executable.launches.at(0).block;
  const double octaves_off =
      std::fabs(std::log2(block[0] / 128.0)) + std::fabs(std::log2(block[1] / 2.0)) / 4;
  return scale() * static_cast<double>(executable.launches.size()) * (0.1 + 0.02 * octaves_off);
}

class FakeRig {
 public:
  static Reply answer(const CompileRequest& request) {
    write_log("compile");
    const auto mentions = [&](const std::string& text) {
      return !text.empty() && request.source.text.find(text) != std::string::npos;
    };
    if (mentions(setting("ENDLESS_SOURCE"))) hang();
    if (mentions(setting("BAD_SOURCE"))) return {.binary = {"", "", "error: scripted", {}}};
    return {.binary = {content_hash(request.source.text), "kernel", "", {32, 0, 0}}};
  }

  static Reply answer(const OpenRequest& request) {
    if (environment_variable("MOCK_CUDA_EXCLUSIVE")) use_gpu(request.device);
    write_log("open");
    auto gpu = setting("MODEL").empty() ? assumed_gpu() : gpu_model(setting("MODEL"));
    gpu.memory_bytes = std::int64_t{80} << 30;
    gpu.clock_hz = 2e9;
    gpu.driver_version = 13000;
    return {.gpu = gpu};
  }

  Reply answer(const LoadRequest& request) {
    labels_[request.slot] = request.label;
    for (const auto& buffer : request.buffers) {
      if (!buffer.sample.empty()) write_log("sample " + buffer.sample);
    }
    return {};
  }

  Reply answer(const UnloadRequest& request) {
    labels_.erase(request.slot);
    return {};
  }

  Reply answer(const ValidateRequest& request) {
    const auto& label = labels_.at(request.slot);
    if (request.executable.launches.empty()) return {.verdict = {Status::wrong, "nothing ran"}};
    const auto fate = fate_of(request.executable);
    write_log("validate " + block_of(request.executable));
    if (fate == "hang") hang();
    if (fate == "crash") std::raise(SIGKILL);
    if (fate == "fault") return {.verdict = {Status::faulted, "an illegal address"}};
    if (fate == "refused") return {.verdict = {Status::launch_refused, "too many registers"}};
    if (fate.starts_with("nans-"))
      return {.verdict = verdict_on_nans("out", std::stoi(fate.substr(5)), 1000)};
    const bool is_repeat = ++validations_[label + block_of(request.executable)] > 1;
    if (fate == "wrong" || (fate == "wrong-later" && is_repeat) ||
        (fate == "wrong-unaligned" && label.find("aligned to 2") != std::string::npos)) {
      return {.verdict = {Status::wrong, "at " + label + ": a wrong value"}};
    }
    return {};
  }

  static Reply answer(const TimeRequest& request) {
    std::this_thread::sleep_for(
        std::chrono::milliseconds(parse_integer(setting("DELAY_MS")).value_or(0)));
    Reply reply;
    for (const auto& executable : request.executables) {
      write_log("time " + block_of(executable));
      if (fate_of(executable) == "fault-when-timed")
        return {.verdict = {Status::faulted, "an illegal address"}};
      reply.timings.push_back({time_of(executable), 0.001});
    }
    if (request.copy_bytes != 0) reply.timings.push_back({0.09, 0.001});
    if (request.plan.with_arithmetic) reply.arithmetic = {0.1, 0.001};
    return reply;
  }

 private:
  std::map<int, std::string> labels_;
  std::map<std::string, int> validations_;
};

}  // namespace
}  // namespace stenciltune::core

int main() {
  using namespace stenciltune::core;
  serve([rig = FakeRig()](const Request& request) mutable {
    return std::visit([&](const auto& body) { return rig.answer(body); }, request);
  });
}
