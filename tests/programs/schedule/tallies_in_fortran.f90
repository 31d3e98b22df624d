! Extremes and counts under `atomic`, in arrays with bounds and strides of their own.
program tallies
  implicit none
  integer, allocatable :: counts(:,:)
  integer :: least(-3:3), i
  integer(8) :: most(5)
  allocate (counts(-2:5, 0:9))
  counts = 1
  least = 1000
  most = -huge(most)
  !$acc parallel loop copy(counts, least, most)
  do i = 1, 600000
    !$acc atomic update
    counts(mod(i, 8) - 2, mod(i / 7, 10)) = counts(mod(i, 8) - 2, mod(i / 7, 10)) + 1
    !$acc atomic update
    least(mod(i, 6) - 3) = min(least(mod(i, 6) - 3), mod(i * 31, 1777) - 5)
    !$acc atomic update
    most(mod(i, 4) + 1) = max(most(mod(i, 4) + 1), -5000000000_8 - i)
  end do
  print '(*(i0,:,1x))', counts(-2, 0), counts(5, 9), sum(counts), least, most
  !$acc data copy(counts)
  call add_to(counts(5:-2:-2, 3))
  call add_to(counts(0, :))
  !$acc end data
  print '(*(i0,:,1x))', counts(:, 3), counts(0, :)
contains
  subroutine add_to(table)
    integer :: table(:), k, length
    length = size(table)
    !$acc parallel loop present(table)
    do k = 1, 50001
      !$acc atomic update
      table(mod(k, length) + 1) = table(mod(k, length) + 1) + mod(k, 3)
    end do
  end subroutine
end program
