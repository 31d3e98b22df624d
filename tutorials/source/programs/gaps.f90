program gaps
  implicit none
  integer, parameter :: n = 1000000
  integer(8) :: a(n) !: -solved
  integer(8) :: a(n), old(n) !: solved
  integer :: i, wrong

  do i = 1, n
    a(i) = int(i, 8)**2
  end do

  !$acc data copy(a) !: -solved
  !$acc data copy(a) create(old) !: solved
  !$acc kernels !: solved
  old = a !: solved
  !$acc end kernels !: solved
  !$acc parallel loop
  do i = 1, n - 1
    a(i) = a(i + 1) - a(i) !: -solved
    a(i) = old(i + 1) - old(i) !: solved
  end do
  !$acc end data

  wrong = 0
  do i = 1, n - 1
    if (a(i) /= 2 * i + 1) wrong = wrong + 1
  end do
  print '(i0, a)', wrong, ' gaps are wrong'
end program
