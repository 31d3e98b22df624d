module orbits
  implicit none
contains
  ! Solves Kepler's equation, E - e sin E = M, by Newton's method.
  real(8) function anomaly(mean, e) result(angle)
    !$acc routine seq !: routine
    real(8), value :: mean, e
    integer :: step
    angle = mean
    do step = 1, 6
      angle = angle - (angle - e * sin(angle) - mean) / (1 - e * cos(angle))
    end do
  end function
end module

program kepler
  use orbits
  implicit none
  integer, parameter :: n = 500000
  real(8), parameter :: pi = acos(-1d0), e = 0.2056d0  ! Mercury's orbit
  real(8) :: total
  integer :: i

  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, n
    total = total + 1 - e * cos(anomaly(2 * pi * i / n, e))
  end do

  print '(a, f10.8, a, f10.8)', 'mean distance ', total / n, '; theory says ', 1 + e * e / 2
end program
