! expect: uninitialized-device box Write `copyin(box)`
program unset_descriptor
  type crate
    integer, allocatable :: used(:), spare(:)
  end type
  type(crate) :: box
  integer :: i
  allocate(box%used(4))
  !$acc enter data create(box)
  !$acc enter data create(box%used)
  !$acc parallel loop present(box)
  do i = 1, 4
    box%used(i) = merge(100, i, allocated(box%spare))
  end do
  !$acc exit data copyout(box%used)
  print '(i0)', sum(box%used)
end program
