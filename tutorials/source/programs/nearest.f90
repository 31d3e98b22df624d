integer :: i, j
real(8) :: best

!$acc parallel loop
do i = 1, n
  best = huge(best)
  do j = 1, n
    if (j /= i) best = min(best, (points(i, 1) - points(j, 1))**2 + (points(i, 2) - points(j, 2))**2)
  end do
  gap(i) = sqrt(best)
end do
