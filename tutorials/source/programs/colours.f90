program gamma_curves
  implicit none
  integer, parameter :: colours = 3, pixels = 1000000
  real(8) :: plane(pixels, colours)
  integer :: c, p

  !$acc parallel loop gang num_gangs(1) copyout(plane) !: -solved
  !$acc parallel loop gang vector collapse(2) copyout(plane) !: solved
  do c = 1, colours
    !$acc loop vector !: -solved
    do p = 1, pixels
      plane(p, c) = (dble(p) / pixels)**(1 / (1d0 + c))
    end do
  end do

  print '(f6.4, 1x, f6.4)', plane(250000, 1), plane(62500, 3)
end program
