! expect: stale-host now%d `update self(now%d)` before line 24
module fields
  type field
    integer, allocatable :: d(:)
  end type
contains
  integer function total(f)
    type(field) :: f
    total = sum(f%d)
  end function
end module
program stale_component
  use fields
  type(field) :: now
  integer :: i, step
  allocate(now%d(8))
  now%d = 1
  !$acc enter data copyin(now, now%d)
  do step = 1, 3
    !$acc parallel loop present(now)
    do i = 1, 8
      now%d(i) = now%d(i) + i
    end do
    print '(i0)', total(now)
  end do
end program
