! cuFFT under the names that NVIDIA's compiler gives it. As there, sizes are in C's order: the last
! is Fortran's first. It defines no symbols, since programs often bring a module of this name.
module cufft
  implicit none
  integer(4), parameter :: CUFFT_SUCCESS = 0, CUFFT_FORWARD = -1, CUFFT_INVERSE = 1
  integer(4), parameter :: CUFFT_C2C = 41, CUFFT_R2C = 42, CUFFT_C2R = 44
  integer(4), parameter :: CUFFT_Z2Z = 105, CUFFT_D2Z = 106, CUFFT_Z2D = 108

  interface
    integer(4) function cufftPlan1d(plan, nx, kind, batch) bind(c, name="cufftPlan1d")
      integer(4) :: plan
      integer(4), value :: nx, kind, batch
    end function
    integer(4) function cufftPlan2d(plan, nx, ny, kind) bind(c, name="cufftPlan2d")
      integer(4) :: plan
      integer(4), value :: nx, ny, kind
    end function
    integer(4) function cufftPlan3d(plan, nx, ny, nz, kind) bind(c, name="cufftPlan3d")
      integer(4) :: plan
      integer(4), value :: nx, ny, nz, kind
    end function
    integer(4) function cufftSetStream(plan, stream) bind(c, name="cufftSetStream")
      integer(4), value :: plan
      integer(8), value :: stream
    end function
    integer(4) function cufftDestroy(plan) bind(c, name="cufftDestroy")
      integer(4), value :: plan
    end function

#define DIRECTED(routine, symbol, FROM) \
    integer(4) function routine(plan, input, output, direction) bind(c, name=symbol); \
      integer(4), value :: plan, direction; FROM :: input(*), output(*); \
    end function
#define CONVERTING(routine, symbol, FROM, TO) \
    integer(4) function routine(plan, input, output) bind(c, name=symbol); \
      integer(4), value :: plan; FROM :: input(*); TO :: output(*); \
    end function
    DIRECTED(cufftExecC2C, "cufftExecC2C", complex(4))
    DIRECTED(cufftExecZ2Z, "cufftExecZ2Z", complex(8))
    CONVERTING(cufftExecR2C, "cufftExecR2C", real(4), complex(4))
    CONVERTING(cufftExecC2R, "cufftExecC2R", complex(4), real(4))
    CONVERTING(cufftExecD2Z, "cufftExecD2Z", real(8), complex(8))
    CONVERTING(cufftExecZ2D, "cufftExecZ2D", complex(8), real(8))
  end interface
end module
