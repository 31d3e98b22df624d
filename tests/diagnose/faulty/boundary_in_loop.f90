! expect: stale-device x update device(a(1, 1:n))
program edges
  integer, parameter :: n = 6
  integer :: a(n, n) = 0, t, j
  !$acc data copy(a)
  do t = 1, 3
    do j = 1, n
      a(1, j) = t
    end do
    call step(a)
  end do
  !$acc end data
  print '(i0)', a(3, 4)
contains
  subroutine step(x)
    integer :: x(n, n), i, j
    !$acc parallel loop collapse(2) present(x)
    do j = 1, n
      do i = 2, n
        x(i, j) = x(i, j) + x(1, j)
      end do
    end do
  end subroutine
end program
