! Conjugate gradients on a five-point Laplacian: short kernels, and two dot products a step.
program cg
  implicit none
  integer, parameter :: side = 1000, n = side * side
  real(8), allocatable :: x(:), r(:), p(:), q(:)
  real(8) :: rho, previous, curvature, alpha
  integer(8) :: start, finish, rate
  integer :: i, step
  allocate (x(n), r(n), q(n), p(1-side:n+side))
  x = 0; r = 1; p = 0; p(1:n) = r; rho = n
  !$acc data copy(x) copyin(r, p) create(q)
  do step = 0, 300
    if (step == 1) call system_clock(start, rate)
    curvature = 0
    !$acc parallel loop reduction(+:curvature)
    do i = 1, n
      q(i) = 4.001d0 * p(i) - p(i-1) - p(i+1) - p(i-side) - p(i+side)
      curvature = curvature + p(i) * q(i)
    end do
    alpha = rho / curvature; previous = rho; rho = 0
    !$acc parallel loop reduction(+:rho)
    do i = 1, n
      x(i) = x(i) + alpha * p(i)
      r(i) = r(i) - alpha * q(i)
      rho = rho + r(i)**2
    end do
    !$acc parallel loop
    do i = 1, n
      p(i) = r(i) + rho / previous * p(i)
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'cg seconds', dble(finish-start)/rate, ' check', sum(x)
end program
