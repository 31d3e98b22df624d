#pragma once

/* From now on, no file of the user's is changed. It is null in a runner without stand_ins.c. */
__attribute__((weak)) void acc_use_stand_ins(void);
