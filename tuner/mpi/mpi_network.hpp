#pragma once

#include <mpi.h>

#include "grid/network.hpp"

namespace stenciltune::core {

/// On a communicator of its own, so that it meets no message of the caller's.
class MpiNetwork : public Network {
 public:
  explicit MpiNetwork(MPI_Comm communicator);
  ~MpiNetwork() override;
  MpiNetwork(const MpiNetwork&) = delete;
  MpiNetwork& operator=(const MpiNetwork&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  bool reaches_gpu() const override;
  void exchange(const std::vector<Message>& sent, const std::vector<Message>& received) override;
  std::vector<std::string> gather(const std::string& bytes) override;

  MPI_Comm communicator() const { return communicator_; }
  /// The extents of a Cartesian communicator, or none.
  std::vector<int> layout() const;
  /// Among the ranks of its machine. All ranks must ask.
  int local_rank() const;

 private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace stenciltune::core
