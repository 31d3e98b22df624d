! No clause names `last`, which each team writes before it reads it.
program blocks
  implicit none
  integer :: a(1000), first, last, i
  !$omp target teams distribute map(from: a)
  do first = 1, 1000, 64
    last = min(first + 63, 1000)
    !$omp parallel do
    do i = first, last
      a(i) = last
    end do
  end do
  print '(i0)', sum(a)
end program
