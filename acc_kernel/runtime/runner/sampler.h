#pragma once

#include <stdint.h>

/* Each gives 0, or -1 with `errno` set. */

/* Names the file that takes the samples. Its size is their limit. */
int acc_open_samples(const char *path);

/* From now on, records where the calling thread is within the code from `base` to `end`. */
int acc_start_sampling(uintptr_t base, uintptr_t end);
