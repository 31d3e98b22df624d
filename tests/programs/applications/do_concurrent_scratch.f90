! acc: -stdpar
! Each iteration defines `weights` before it uses it, which Fortran allows with no `local`.
program scratch
  implicit none
  integer :: weights(3), kept(3), sums(1000), i
  do concurrent (i = 1:1000)
    weights(:) = 1
    if (mod(i, 2) == 0) weights(2) = i
    sums(i) = sum(weights)
  end do
  do concurrent (i = 1:1)
    kept = 7
  end do
  print '(i0,i2)', sum(sums), kept(2)
end program
