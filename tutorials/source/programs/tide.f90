module readings
  implicit none
  integer, parameter :: n = 5000
  real(8) :: level(0:n-1), smooth(0:n-1)
contains
  ! The largest swing among the readings from `first` to `last`.
  real(8) function swing(first, last) result(largest)
    integer :: first, last, i
    !$acc update self(smooth(first:last-1)) !: -solved
    !$acc update self(smooth(first:last)) !: solved
    largest = 0
    do i = first, last
      largest = max(largest, abs(smooth(i)))
    end do
  end function
end module

program tide
  use readings
  implicit none
  integer :: i

  level = [(3 * sin(i / 50d0) + mod(i, 7) / 10d0, i = 0, n - 1)]

  !$acc data copyin(level) create(smooth)
  !$acc parallel loop
  do i = 1, n - 2
    smooth(i) = (level(i - 1) + level(i) + level(i + 1)) / 3
  end do

  print '(a, f6.4)', 'the largest swing is ', swing(1000, 1400)
  !$acc end data
end program
