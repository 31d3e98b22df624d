! expect: stale-host depth 18 with --check
module pond
  real :: depth(6, 4)
contains
  subroutine rain()
    integer :: x, y
    !$acc parallel loop collapse(2) present(depth)
    do y = 1, 4
      do x = 1, 6
        if (x == 5 .and. y == 3) depth(x, y) = depth(x, y) + 0.5
      end do
    end do
  end subroutine rain

  subroutine show(values)
    real, intent(in) :: values(6, 4)
    ! The library reads the array, and not the program's own code.
    print '(6f5.1)', values
  end subroutine show
end module pond

program weather
  use pond
  depth = 2
  !$acc data copy(depth)
  call rain()
  call show(depth)
  !$acc end data
end program weather
