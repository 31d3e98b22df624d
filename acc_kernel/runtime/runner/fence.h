#pragma once

/* From now on, this thread and what it starts can create, write and remove files only under the
 * working folder. Gives 0, or -1 with `errno` set where Linux has no Landlock. */
int acc_fence_writes(void);
