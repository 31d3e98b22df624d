! The commonest routines, for one type of element. With handles, each takes one first, gives a
! status, and has its scalars by reference.
#ifdef WITH_HANDLES
#define ROUTINE(name) integer(4) function NAME(name)(handle,
#define BOUND(text) bind(c, name=PREFIX // text // "_v2"); import; type(cublasHandle), value :: handle
#define SCALAR NUMBER, intent(in)
#define TRANSPOSITION integer(4), value
#else
#define ROUTINE(name) subroutine NAME(name)(
#define BOUND(text) bind(c, name=PREFIX // text)
#define SCALAR NUMBER, value
#define TRANSPOSITION character, value
#endif

ROUTINE(axpy) n, alpha, x, incx, y, incy) BOUND("axpy")
  integer(4), value :: n, incx, incy
  SCALAR :: alpha
  NUMBER :: x(*), y(*)
end
ROUTINE(scal) n, alpha, x, incx) BOUND("scal")
  integer(4), value :: n, incx
  SCALAR :: alpha
  NUMBER :: x(*)
end
ROUTINE(copy) n, x, incx, y, incy) BOUND("copy")
  integer(4), value :: n, incx, incy
  NUMBER :: x(*), y(*)
end
ROUTINE(gemv) trans, m, n, alpha, a, lda, x, incx, beta, y, incy) BOUND("gemv")
  TRANSPOSITION :: trans
  integer(4), value :: m, n, lda, incx, incy
  SCALAR :: alpha, beta
  NUMBER :: a(*), x(*), y(*)
end
ROUTINE(gemm) transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) BOUND("gemm")
  TRANSPOSITION :: transa, transb
  integer(4), value :: m, n, k, lda, ldb, ldc
  SCALAR :: alpha, beta
  NUMBER :: a(*), b(*), c(*)
end

#if defined IS_REAL && defined WITH_HANDLES
ROUTINE(dot) n, x, incx, y, incy, answer) BOUND("dot")
  integer(4), value :: n, incx, incy
  NUMBER :: x(*), y(*), answer
end
ROUTINE(nrm2) n, x, incx, answer) BOUND("nrm2")
  integer(4), value :: n, incx
  NUMBER :: x(*), answer
end
#elif defined IS_REAL
NUMBER function NAME(dot)(n, x, incx, y, incy) BOUND("dot")
  integer(4), value :: n, incx, incy
  NUMBER :: x(*), y(*)
end
NUMBER function NAME(nrm2)(n, x, incx) BOUND("nrm2")
  integer(4), value :: n, incx
  NUMBER :: x(*)
end
#endif

#undef ROUTINE
#undef BOUND
#undef SCALAR
#undef TRANSPOSITION
#undef NAME
#undef PREFIX
#undef NUMBER
