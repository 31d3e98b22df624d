program decay
  implicit none
  integer, parameter :: n = 500000
  real(8) :: mass(n)
  integer :: year, i

  mass(1::2) = 1
  mass(2::2) = 2

  !$omp target data map(tofrom: mass) !: solved
  do year = 1, 30
    !$omp target teams distribute parallel do map(tofrom: mass)
    do i = 1, n
      mass(i) = mass(i) * 0.977d0
    end do
  end do
  !$omp end target data !: solved

  print '(f6.4, 1x, f6.4)', mass(1), mass(2)
end program
