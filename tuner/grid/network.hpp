// It is visible outside the library, and includes none of the rest, since MPI and mpi4py each
// provide one.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace stenciltune::core {

/// How the ranks of a job reach each other. All of them make the same calls, in the same order.
class __attribute__((visibility("default"))) Network {
 public:
  struct Message {
    int rank;
    void* data;
    std::size_t bytes;
  };

  virtual ~Network() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Whether messages may lie in a GPU's memory.
  virtual bool reaches_gpu() const = 0;
  /// Returns when all are done.
  virtual void exchange(const std::vector<Message>& sent, const std::vector<Message>& received) = 0;
  /// Those of all ranks, in their order.
  virtual std::vector<std::string> gather(const std::string& bytes) = 0;
};

/// Gathers what `work` returns. If it throws on any rank, every rank throws the first one's error,
/// so that none is left waiting.
std::vector<std::string> gather_from(Network& network, const std::function<std::string()>& work);
void together(Network& network, const std::function<void()>& work);
/// Refuses a text that is not the same on all ranks.
void agree_on(Network& network, const std::function<std::string()>& work);

}  // namespace stenciltune::core
