// Linked with a kernel that was built on `traced_cuda.hpp`. It reports one thread's accesses to
// the process that loaded it.
#include "cuda.hpp"
#include "listener.hpp"

Index3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

emulator::Listener* listener;

}  // namespace

void __syncthreads() {}
void __trap() { __builtin_trap(); }

namespace emulator {

using Bits = unsigned __int128;

Bits trace_global_load(const char* from, int bytes) {
  listener->access(__builtin_return_address(0), from, bytes, false, false);
  return 0;
}

Bits trace_shared_load(const char* from, int bytes) {
  listener->access(__builtin_return_address(0), from, bytes, true, false);
  return 0;
}

void trace_store(char* to, int bytes, bool is_shared, Bits /*bits*/) {
  listener->access(__builtin_return_address(0), to, bytes, is_shared, true);
}

bool trace_vote(bool condition) { return listener->vote(__builtin_return_address(0), condition); }

char* shared_memory() {
  alignas(128) static char start;
  return &start;
}

unsigned from_lane(unsigned word, int /*distance*/) { return word; }

}  // namespace emulator

extern "C" void emulated_kernel(void** arguments);

/// `place` holds threadIdx, blockIdx, blockDim and gridDim.
extern "C" __attribute__((visibility("default"))) void trace_thread(const Index3* place,
                                                                    void** arguments,
                                                                    emulator::Listener* to) {
  threadIdx = place[0];
  blockIdx = place[1];
  blockDim = place[2];
  gridDim = place[3];
  listener = to;
  emulated_kernel(arguments);
}
