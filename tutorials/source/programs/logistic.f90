program logistic
  implicit none
  integer, parameter :: n = 4096
  real(8) :: x(n)
  integer :: year, i

  x = [(i / (n + 1d0), i = 1, n)]

  !$acc data copyin(x)
  do year = 1, 10000
    !$acc parallel loop !: -async
    !$acc parallel loop async !: async
    do i = 1, n
      x(i) = 2.5d0 * x(i) * (1 - x(i))
    end do
  end do
  !$acc update self(x) !: -async
  !$acc update self(x) async !: async
  !$acc wait !: wait
  print '(a, f6.4)', 'the population settles at ', x(101)
  !$acc wait !: late
  !$acc end data
end program
