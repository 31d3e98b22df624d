program drift
  implicit none
  integer, parameter :: grains = 2000000, fields = 16, x = 1, v = 2
  real :: dust(fields, grains) !: -columns
  real :: dust(grains, fields) !: columns
  real(8) :: total
  integer :: step, g

  total = 0
  !$acc data create(zero: dust)
  do step = 1, ROUNDS
    !$acc parallel loop
    do g = 1, grains
      dust(v, g) = dust(v, g) + mod(g, 3) !: -columns
      dust(x, g) = dust(x, g) + dust(v, g) !: -columns
      dust(g, v) = dust(g, v) + mod(g, 3) !: columns
      dust(g, x) = dust(g, x) + dust(g, v) !: columns
    end do
  end do
  !$acc parallel loop reduction(+:total)
  do g = 1, grains
    total = total + dust(x, g) !: -columns
    total = total + dust(g, x) !: columns
  end do
  !$acc end data
  print '(a, f0.2)', 'mean position ', total / grains
end program
