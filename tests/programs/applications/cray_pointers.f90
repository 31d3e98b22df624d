! acc: -Mcray=pointer
! Scratch arrays that a routine carves from a pool, one after the other.
module work
contains
  subroutine column(address, n, k, answer)
    !$acc routine seq
    integer(8), intent(in) :: address
    integer, intent(in) :: n, k
    real(8), intent(out) :: answer
    real(8) :: scratch(0:n - 1, 2), head
    pointer (at, scratch), (start, head)
    at = address
    scratch = k
    at = at + sizeof(scratch)
    scratch(:, 1) = 10
    scratch(:, 2) = 100
    start = loc(scratch(0, 2))
    head = head + 1
    at = address
    answer = sum(scratch) + lbound(scratch, 1)
  end subroutine
end module

program cray
  use work
  real(8) :: pool(8, 4), r(4), alias(8)
  pointer (second, alias)
  integer :: k
  !$acc parallel loop copyout(pool, r)
  do k = 1, 4
    call column(loc(pool(1, k)), 2, k, r(k))
  end do
  second = loc(pool(1, 2))
  !$acc parallel loop
  do k = 1, 8
    alias(k) = -alias(k)
  end do
  print '(f5.1)', sum(r)
  print '(8f7.1)', pool(:, 2)
end program
