! The shallow-water equations on a staggered grid: several fields in each loop.
program shallow
  implicit none
  integer, parameter :: m = 2500, n = 2000
  real(8), allocatable, dimension(:,:) :: u, v, p, cu, cv, z, h
  integer :: i, j, step
  integer(8) :: start, finish, rate
  allocate (u(m+1,n+1), v(m+1,n+1), p(m+1,n+1), cu(m+1,n+1), cv(m+1,n+1), z(m+1,n+1), h(m+1,n+1))
  do concurrent (j=1:n+1, i=1:m+1)
    u(i,j) = mod(i + j, 5); v(i,j) = mod(i + 2*j, 3); p(i,j) = 50 + mod(i * j, 7)
  end do
  cu = 0; cv = 0; z = 0; h = 0
  !$acc data copy(p) copyin(u, v, cu, cv, z, h)
  do step = 0, 40
    if (step == 1) call system_clock(start, rate)
    call advance(m, n, 1d-4)
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'shallow seconds', dble(finish-start)/rate, ' check ', sum((p - 50)**2)
contains
  subroutine advance(m, n, dt)
    integer, intent(in) :: m, n
    real(8), intent(in) :: dt
    integer :: i, j
    !$acc kernels
    do j = 1, n
      do i = 1, m
        cu(i+1,j) = 0.5d0 * (p(i+1,j) + p(i,j)) * u(i+1,j)
        cv(i,j+1) = 0.5d0 * (p(i,j+1) + p(i,j)) * v(i,j+1)
        z(i+1,j+1) = (v(i+1,j+1) - v(i,j+1) - u(i+1,j+1) + u(i+1,j)) / (p(i,j) + p(i+1,j) + p(i+1,j+1) + p(i,j+1))
        h(i,j) = p(i,j) + 0.25d0 * (u(i+1,j)**2 + u(i,j)**2 + v(i,j+1)**2 + v(i,j)**2)
      end do
    end do
    !$acc end kernels
    !$acc kernels
    do j = 1, n
      do i = 1, m
        u(i+1,j) = u(i+1,j) + dt * ((z(i+1,j+1) + z(i+1,j)) * (cv(i+1,j+1) + cv(i,j+1) + cv(i,j) + cv(i+1,j)) - h(i+1,j) + h(i,j))
        v(i,j+1) = v(i,j+1) - dt * ((z(i+1,j+1) + z(i,j+1)) * (cu(i+1,j+1) + cu(i,j+1) + cu(i,j) + cu(i+1,j)) + h(i,j+1) - h(i,j))
        p(i,j) = p(i,j) - dt * (cu(i+1,j) - cu(i,j) + cv(i,j+1) - cv(i,j))
      end do
    end do
    !$acc end kernels
  end subroutine
end program
