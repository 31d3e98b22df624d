! cuBLAS under the names that NVIDIA's compiler gives it: `cublas_v2` with handles, and `cublas`
! with the arguments of the BLAS.
module cublas_v2
  use iso_c_binding, only: c_ptr
  implicit none
  private :: c_ptr
  integer(4), parameter :: CUBLAS_STATUS_SUCCESS = 0
  integer(4), parameter :: CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2

  type, bind(c) :: cublasHandle
    type(c_ptr) :: handle
  end type

  interface
    integer(4) function cublasCreate(handle) bind(c, name="cublasCreate_v2")
      import
      type(cublasHandle) :: handle
    end function
    integer(4) function cublasDestroy(handle) bind(c, name="cublasDestroy_v2")
      import
      type(cublasHandle), value :: handle
    end function
    integer(4) function cublasSetStream(handle, stream) bind(c, name="cublasSetStream_v2")
      import
      type(cublasHandle), value :: handle
      integer(8), value :: stream
    end function
#define WITH_HANDLES
#include "cublas_types.inc"
#undef WITH_HANDLES
  end interface
end module

module cublas
  use cublas_v2, only: cublasHandle, cublasCreate, cublasDestroy, cublasSetStream
  implicit none
  interface
#include "cublas_types.inc"
  end interface
end module
