/* GCC's own header, and the routines of ours that its older versions do not declare. */
#pragma GCC system_header
#include_next <omp.h>

#if __GNUC__ < 13
#ifdef __cplusplus
extern "C"
#endif
    void *omp_get_mapped_ptr(const void *host, int device_number);
#endif
