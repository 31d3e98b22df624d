"""The table of the Fortran modules that NVIDIA's compiler brings, as OpenACC programs use them.

source/fortran_interfaces.py explains the notation. The constants are those of the libraries' C
headers.
"""

from __future__ import annotations

from collections.abc import Iterator

from ..source.fortran_interfaces import Module, Routine

_NUMBERS = {"S": "real(4)", "D": "real(8)", "C": "complex(4)", "Z": "complex(8)"}
# `T` is the type of an element, `SCALAR` that of a factor, and `OP` that of a transposition.
_X, _Y = "T[] x, integer(4) incx", "T[] y, integer(4) incy"
_A = "integer(4) m, integer(4) n, {}SCALAR alpha, T[] a, integer(4) lda"
_BLAS = {
    "axpy": f"integer(4) n, SCALAR alpha, {_X}, {_Y}",
    "scal": f"integer(4) n, SCALAR alpha, {_X}",
    "copy": f"integer(4) n, {_X}, {_Y}",
    "gemv": f"OP trans, {_A.format('')}, {_X}, SCALAR beta, {_Y}",
    "gemm": f"OP transa, OP transb, {_A.format('integer(4) k, ')}, T[] b, integer(4) ldb, "
    "SCALAR beta, T[] c, integer(4) ldc",
}
_BLAS_FUNCTIONS = {"dot": f"integer(4) n, {_X}, {_Y}", "nrm2": f"integer(4) n, {_X}"}
_HANDLE = "type(cublasHandle) handle"


def _blas(with_handles: bool) -> Iterator[Routine]:
    """With handles, each routine takes one first, gives a status, and has scalars by reference."""
    for letter, number in _NUMBERS.items():
        is_real = number.startswith("real")
        if with_handles and not is_real:
            continue  # by reference, cuBLAS needs a complex more strictly aligned than Fortran's
        for short, listed in (_BLAS | _BLAS_FUNCTIONS if is_real else _BLAS).items():
            name, has_value = f"cublas{letter}{short}", short in _BLAS_FUNCTIONS
            listed = listed.replace("SCALAR", "T&" if with_handles else "T").replace("T", number)
            listed = listed.replace("OP", "integer(4)" if with_handles else "character")
            if with_handles:
                answer = f", {number}& answer" if has_value else ""
                yield Routine(name, f"{_HANDLE}, {listed}{answer}", f"{name}_v2")
            else:
                yield Routine(name, listed, result=number if has_value else "")


def _opaque(name: str) -> str:
    return f"type, bind(c) :: {name}\ntype(c_ptr) :: handle\nend type\n"


_CUBLAS_V2 = Module(
    "cublas_v2",
    (
        Routine("cublasCreate", "type(cublasHandle)& handle", "cublasCreate_v2"),
        Routine("cublasDestroy", _HANDLE, "cublasDestroy_v2"),
        Routine("cublasSetStream", f"{_HANDLE}, integer(8) stream", "cublasSetStream_v2"),
        *_blas(with_handles=True),
    ),
    "CUBLAS_STATUS_SUCCESS=0, CUBLAS_OP_N=0, CUBLAS_OP_T=1, CUBLAS_OP_C=2",
    _opaque("cublasHandle"),
)
_CUBLAS = Module(
    "cublas",
    tuple(_blas(with_handles=False)),
    use="use cublas_v2, only: cublasHandle, cublasCreate, cublasDestroy, cublasSetStream",
)

# As with NVIDIA's module, sizes are in C's order: the last is Fortran's first.
_SHAPES = {
    "1d": "integer(4) nx, integer(4) kind, integer(4) batch",
    "2d": "integer(4) nx, integer(4) ny, integer(4) kind",
    "3d": "integer(4) nx, integer(4) ny, integer(4) nz, integer(4) kind",
    "Many": "integer(4) rank, address n, integer(4)[]? inembed, integer(4) istride, "
    "integer(4) idist, integer(4)[]? onembed, integer(4) ostride, integer(4) odist, "
    "integer(4) kind, integer(4) batch",
}
_TRANSFORMS = {
    "C2C": "complex(4)[] input, complex(4)[] output, integer(4) direction",
    "Z2Z": "complex(8)[] input, complex(8)[] output, integer(4) direction",
    # A real transform may be done in place, so either array may be declared with either type.
    **dict.fromkeys(("R2C", "C2R", "D2Z", "Z2D"), "address input, address output"),
}
_PLAN, _BYTES = "integer(4) plan", "integer(8)& workSize"
_CUFFT = Module(
    "cufft",
    (
        *(Routine(f"cufftPlan{k}", f"integer(4)& plan, {v}") for k, v in _SHAPES.items()),
        *(Routine(f"cufftMakePlan{k}", f"{_PLAN}, {v}, {_BYTES}") for k, v in _SHAPES.items()),
        *(Routine(f"cufftExec{k}", f"{_PLAN}, {v}") for k, v in _TRANSFORMS.items()),
        Routine("cufftCreate", "integer(4)& plan"),
        Routine("cufftGetSize", f"{_PLAN}, {_BYTES}"),
        Routine("cufftSetAutoAllocation", f"{_PLAN}, integer(4) autoAllocate"),
        Routine("cufftSetWorkArea", f"{_PLAN}, address workArea"),
        Routine("cufftSetStream", f"{_PLAN}, integer(8) stream"),
        Routine("cufftDestroy", _PLAN),
    ),
    """CUFFT_SUCCESS=0, CUFFT_FORWARD=-1, CUFFT_INVERSE=1, CUFFT_C2C=41, CUFFT_R2C=42,
    CUFFT_C2R=44, CUFFT_Z2Z=105, CUFFT_D2Z=106, CUFFT_Z2D=108""",
)

_GENERATOR = "type(curandGenerator) generator"
_DISTRIBUTIONS = {
    "": "integer(4)[..] array, wide num",
    "LongLong": "integer(8)[..] array, wide num",
    "Uniform": "real(4)[..] array, wide num",
    "UniformDouble": "real(8)[..] array, wide num",
    "Poisson": "integer(4)[..] array, wide num, real(8) lambda",
    **{
        f"{name}{suffix}": f"{real}[..] array, wide num, {real} mean, {real} stddev"
        for name in ("Normal", "LogNormal")
        for suffix, real in (("", "real(4)"), ("Double", "real(8)"))
    },
}
# The names that also stand for others, which the type of the array chooses.
_GENERIC = {
    "": ("LongLong", "Uniform", "UniformDouble"),
    **{name: (f"{name}Double",) for name in ("Uniform", "Normal", "LogNormal")},
}
_CURAND = Module(
    "curand",
    (
        Routine("curandCreateGenerator", "type(curandGenerator)& generator, integer(4) rng"),
        Routine("curandCreateGeneratorHost", "type(curandGenerator)& generator, integer(4) rng"),
        Routine("curandDestroyGenerator", _GENERATOR),
        Routine("curandGenerateSeeds", _GENERATOR),
        Routine("curandSetStream", f"{_GENERATOR}, integer(8) stream"),
        Routine("curandSetPseudoRandomGeneratorSeed", f"{_GENERATOR}, wide seed"),
        Routine("curandSetGeneratorOffset", f"{_GENERATOR}, wide offset"),
        Routine("curandSetQuasiRandomGeneratorDimensions", f"{_GENERATOR}, integer(4) num"),
        *(
            Routine(
                f"curandGenerate{name}",
                f"{_GENERATOR}, {_DISTRIBUTIONS[each]}",
                f"curandGenerate{each}",
            )
            for name in _DISTRIBUTIONS
            for each in (name, *_GENERIC.get(name, ()))
        ),
    ),
    """CURAND_STATUS_SUCCESS=0, CURAND_RNG_PSEUDO_DEFAULT=100, CURAND_RNG_PSEUDO_XORWOW=101,
    CURAND_RNG_PSEUDO_MRG32K3A=121, CURAND_RNG_PSEUDO_MTGP32=141, CURAND_RNG_PSEUDO_MT19937=142,
    CURAND_RNG_PSEUDO_PHILOX4_32_10=161, CURAND_RNG_QUASI_DEFAULT=200,
    CURAND_RNG_QUASI_SOBOL32=201, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32=202,
    CURAND_RNG_QUASI_SOBOL64=203, CURAND_RNG_QUASI_SCRAMBLED_SOBOL64=204""",
    _opaque("curandGenerator"),
)

# These are in runtime/fortran/cudafor.c, and work on every device.
_CUDA_ROUTINES = {
    "cudaGetDeviceCount": "integer(4)& numdev",
    "cudaGetDevice": "integer(4)& devnum",
    "cudaSetDevice": "integer(4) devnum",
    "cudaGetDeviceProperties": "address prop, integer(4) devnum",
    "cudaDeviceGetAttribute": "integer(4)& answer, integer(4) attribute, integer(4) devnum",
    "cudaDriverGetVersion": "integer(4)& version",
    "cudaRuntimeGetVersion": "integer(4)& version",
    "cudaGetLastError": "",
    "cudaPeekAtLastError": "",
    "cudaMemGetInfo": "integer(8)& free, integer(8)& total",
    "cudaDeviceSynchronize": "",
    "cudaStreamCreate": "integer(8)& stream",
    "cudaStreamCreateWithFlags": "integer(8)& stream, integer(4) flags",
    "cudaStreamSynchronize": "integer(8) stream",
    "cudaStreamDestroy": "integer(8) stream",
    "cudaEventCreate": "type(cudaEvent)& event",
    "cudaEventRecord": "type(cudaEvent) event, wide stream",
    "cudaEventSynchronize": "type(cudaEvent) event",
    "cudaEventElapsedTime": "real(4)& time, type(cudaEvent) start, type(cudaEvent) finish",
    "cudaEventDestroy": "type(cudaEvent) event",
}
# The integers of `cudaDeviceProp`, in the order of cudafor.c.
_PROPERTIES = """major, minor, multiProcessorCount, warpSize, maxThreadsPerBlock,
    maxThreadsPerMultiProcessor, maxThreadsDim(3), maxGridSize(3), sharedMemPerBlock, totalConstMem,
    regsPerBlock, clockRate, memoryClockRate, memoryBusWidth, l2CacheSize, ECCEnabled,
    concurrentKernels, asyncEngineCount, managedMemory, pciBusID"""
_ERROR_STRING = """function cudaGetErrorString(status) result(text)
  integer(4), intent(in) :: status
  character(:), allocatable :: text
  character(256) :: padded
  interface
    subroutine describe(status, text) bind(c, name="f_acc_cudaGetErrorString")
      integer(4), value :: status
      character :: text(256)
    end
  end interface
  call describe(status, padded)
  text = padded(:len_trim(padded))
end function"""
_CUDAFOR = Module(
    "cudafor",
    (
        *(Routine(name, listed, f"f_acc_{name}") for name, listed in _CUDA_ROUTINES.items()),
        *(Routine(f"cudaProfiler{w}", "", "f_acc_cudaProfiler", "") for w in ("Start", "Stop")),
    ),
    """cudaSuccess=0, cudaErrorMemoryAllocation=2, cudaErrorInvalidDevice=101, cudaStreamDefault=0,
    cudaStreamNonBlocking=1, cuda_stream_kind=8, cuda_count_kind=8, cudaDevAttrMaxThreadsPerBlock=1,
    cudaDevAttrMaxSharedMemoryPerBlock=8, cudaDevAttrWarpSize=10, cudaDevAttrClockRate=13,
    cudaDevAttrMultiProcessorCount=16, cudaDevAttrMemoryClockRate=36,
    cudaDevAttrGlobalMemoryBusWidth=37, cudaDevAttrL2CacheSize=38,
    cudaDevAttrMaxThreadsPerMultiProcessor=39, cudaDevAttrComputeCapabilityMajor=75,
    cudaDevAttrComputeCapabilityMinor=76""",
    _opaque("cudaEvent")
    + f"""type cudaDeviceProp
      sequence
      character(256) :: name
      integer(8) :: totalGlobalMem
      integer(4) :: {" ".join(_PROPERTIES.split())}
    end type""",
    procedures=_ERROR_STRING,
)

MODULES = (_CUBLAS_V2, _CUBLAS, _CUFFT, _CURAND, _CUDAFOR)  # each after those that it uses
