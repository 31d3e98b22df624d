program lattice
  implicit none
  integer(8), parameter :: radius = 5000
  integer(8) :: inside, x, y

  inside = 0
  !$acc parallel loop collapse(2) reduction(+:inside) !: solved
  do y = -radius, radius
    do x = -radius, radius
      if (x * x + y * y <= radius * radius) inside = inside + 1
    end do
  end do

  print '(a, i0)', 'points: ', inside
  print '(a, f8.6)', 'pi is about ', dble(inside) / radius**2
end program
