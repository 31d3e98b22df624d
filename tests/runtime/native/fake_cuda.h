#pragma once

#include <cstddef>
#include <cstdint>

#include "acc_abi.h"

struct FakeKernel {
  char name[32];
  void (*run)(const void *arguments, const acc_gang *);
  size_t argument_bytes;
};

// The fake's device addresses have this bit set, so that the host faults if it uses one.
constexpr uintptr_t DEVICE_BIT = uintptr_t(1) << 60;

template <class T>
T *reachable(T *address) {
  return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(address) & ~DEVICE_BIT);
}
