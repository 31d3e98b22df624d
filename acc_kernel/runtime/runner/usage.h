#pragma once

/* Before each program: from now, the process's totals of time and memory are that program's. */
void acc_restart_usage(void);
