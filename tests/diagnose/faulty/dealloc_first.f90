! The array is freed before it leaves the device.
! expect: freed-while-mapped buf Move the `exit data`
module work
  real(8), allocatable :: buf(:)
contains
  subroutine stage(n, s)
    real(8) :: s
    allocate(buf(n)); buf = n
    !$acc enter data copyin(buf)
    s = 0
    !$acc parallel loop reduction(+:s) present(buf)
    do i = 1, n
      s = s + buf(i)
    end do
    deallocate(buf)
    !$acc exit data delete(buf)
  end subroutine
end module
program main
  use work
  real(8) :: s
  do k = 3, 1, -1
    call stage(1000 * k, s)
    print '(f12.1)', s
  end do
end program
