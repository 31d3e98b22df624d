program outer_product
  implicit none
  integer, parameter :: n = 2000
  real :: a(0:n-1, 0:n-1), x(0:n-1), y(0:n-1)
  integer :: i, j

  x = [(i, i = 0, n - 1)]
  y = [(1 + mod(i, 3), i = 0, n - 1)]

  !$acc parallel loop gang vector copyin(x, y) copyout(a) !: -solved
  !$acc parallel loop gang copyin(x, y) copyout(a) !: solved
  do i = 0, n - 1
    !$acc loop seq !: -solved
    !$acc loop vector !: solved
    do j = 0, n - 1
      a(j, i) = x(i) * y(j)
    end do
  end do

  print '(f0.1, 1x, f0.1)', a(2, 7), a(n - 1, n - 1)
end program
