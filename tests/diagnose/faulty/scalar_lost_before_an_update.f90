! expect: stale-host last firstprivate
program lost
  use openacc
  implicit none
  integer, allocatable, target :: a(:)
  integer, pointer :: tail(:)
  integer :: i, last
  a = [(i, i = 1, 9)]
  last = 0
  !$acc data copyin(a)
  tail => a(5:9)
  !$acc serial
  do i = 1, 5
    if (tail(i) < 8) last = i
  end do
  !$acc end serial
  !$acc update self(a)
  call acc_wait_all()
  print '(i0)', last
  !$acc end data
end program
