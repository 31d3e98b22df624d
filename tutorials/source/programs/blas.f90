program blas
  use cublas_v2
  implicit none
  integer, parameter :: n = 1000000
  real(8) :: x(n), norm
  type(cublasHandle) :: handle
  integer :: i

  if (cublasCreate(handle) /= 0) stop 1
  !$acc data create(x)
  !$acc parallel loop
  do i = 1, n
    x(i) = 1d0 / i
  end do

  !$acc host_data use_device(x)
  if (cublasDnrm2(handle, n, x, 1, norm) /= 0) norm = 0
  !$acc end host_data
  !$acc end data

  print '(a, f6.4, a)', '6 * norm^2 = ', 6 * norm**2, ', which is pi^2'
  if (cublasDestroy(handle) /= 0) stop 1
end program
