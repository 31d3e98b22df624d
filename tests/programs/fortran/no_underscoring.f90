! acc: -fno-underscoring
! The runtime's routines are found, however gfortran is told to spell external names.
program no_underscoring
  use openacc
  implicit none
  integer :: a(4), i
  a = 3
  call acc_copyin(a)
  !$acc parallel loop present(a)
  do i = 1, 4
    a(i) = a(i) * i
  end do
  call acc_copyout(a, 16)
  print '(i0)', sum(a)
end program
