! No clause names `last` or `part`, which each team writes before it reads it.
program blocks
  implicit none
  integer :: a(1000), first, last, i, part, sums(4)
  !$omp target teams distribute map(from: a)
  do first = 1, 1000, 64
    last = min(first + 63, 1000)
    !$omp parallel do
    do i = first, last
      a(i) = last
    end do
  end do
  !$omp target teams loop map(to: a) map(from: sums)
  do first = 1, 4
    part = 0
    !$omp loop reduction(+: part)
    do i = first, 1000, 4
      part = part + a(i)
    end do
    sums(first) = part
  end do
  print '(l1)', sum(sums) == sum(a)
  print '(i0)', sum(a)
end program
