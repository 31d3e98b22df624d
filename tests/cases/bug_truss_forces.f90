! expect: race force 9
module truss
contains
  subroutine pull(force, joint, amount)
    !$acc routine seq
    real, intent(inout) :: force(*)
    integer, value :: joint
    real, value :: amount
    force(joint) = force(joint) + amount
  end subroutine pull
end module truss

program bridge
  use truss
  implicit none
  integer, parameter :: bars = 500
  integer :: ends(2, bars), b
  real :: force(bars + 1)
  force = 0
  ends = reshape([(b, b + 1, b = 1, bars)], [2, bars])
  !$acc parallel loop copyin(ends) copy(force)
  do b = 1, bars
    call pull(force, ends(1, b), 1.0)
    call pull(force, ends(2, b), -1.0)
  end do
  print '(a,f6.1)', 'net', sum(force)
end program bridge
