#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "trial/messages.hpp"

namespace stenciltune::core {

/// The command line that starts a worker: `STENCILTUNE_WORKER` if that is set, else `executable`,
/// which is the `stenciltune` command.
std::vector<std::string> worker_command(const std::string& executable);

/// A process that does what could spoil or stall this one. It starts when it is first needed,
/// and again after it has been lost.
class Worker {
 public:
  explicit Worker(std::vector<std::string> command) : command_(std::move(command)) {}

  /// If the worker dies, hangs or reports a fault, it is ended and the reply's verdict says so.
  /// The reply's `error` is thrown.
  Reply ask(const Request& request, double timeout_seconds, const StopFlag* stop);
  bool is_running() const { return process_ != nullptr; }
  /// Whether it ended without answering the last request. It may have been killed from outside,
  /// so that is not yet the request's fault.
  bool has_died() const { return has_died_; }

 private:
  std::vector<std::string> command_;
  std::unique_ptr<Process> process_;
  bool has_died_ = false;
};

/// The worker's side: answers requests until its parent is gone, and then ends the process at
/// once, whatever `answer` is doing.
[[noreturn]] void serve(const std::function<Reply(const Request&)>& answer);

}  // namespace stenciltune::core
