program join
  implicit none
  integer, parameter :: n = 1000000
  real(8) :: sines(n), cosines(n), ones(n)
  integer :: i

  !$acc data create(sines, cosines) copyout(ones)
  !$acc parallel loop async(1)
  do i = 1, n
    sines(i) = sin(dble(i))
  end do
  !$acc parallel loop async(2)
  do i = 1, n
    cosines(i) = cos(dble(i))
  end do
  !$acc parallel loop async(1) !: -solved
  !$acc parallel loop async(1) wait(2) !: solved
  do i = 1, n
    ones(i) = sines(i)**2 + cosines(i)**2
  end do
  !$acc wait
  !$acc end data
  print '(f8.6, 1x, f8.6)', ones(1), ones(n)
end program
