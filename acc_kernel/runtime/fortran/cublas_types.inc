! The routines of cublas_routines.inc, for each type of element.

#define IS_REAL
#define NAME(name) cublasS/**/name
#define PREFIX "cublasS"
#define NUMBER real(4)
#include "cublas_routines.inc"

#define NAME(name) cublasD/**/name
#define PREFIX "cublasD"
#define NUMBER real(8)
#include "cublas_routines.inc"

#undef IS_REAL

! A complex scalar cannot go by reference: cuBLAS needs it more strictly aligned than Fortran's are.
#ifndef WITH_HANDLES
#define NAME(name) cublasC/**/name
#define PREFIX "cublasC"
#define NUMBER complex(4)
#include "cublas_routines.inc"

#define NAME(name) cublasZ/**/name
#define PREFIX "cublasZ"
#define NUMBER complex(8)
#include "cublas_routines.inc"
#endif
