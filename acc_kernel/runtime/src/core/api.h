// For the routines of openacc.h. Each is a region of its own, placed where it was called.
#pragma once

#include "region.h"
#include "../devices/selection.h"

#define ACC_CALL_ON(queue) acc::Call(__func__, __builtin_return_address(0), queue).region
#define ACC_CALL ACC_CALL_ON(ACC_SYNC)
#define ACC_PLACE acc::place_of_call(__func__, __builtin_return_address(0))

namespace acc {

void *allocate_for_program(Region &, size_t bytes);
void free_for_program(Region &, void *device);
// Null unless all the bytes are present.
void *device_address(Region &, const void *host, size_t bytes);
void copy_bytes(Region &, Direction, void *to, const void *from, size_t bytes);
void map_data(Region &, const void *host, const void *device, size_t bytes);
void unmap_data(Region &, const void *host);

}  // namespace acc
