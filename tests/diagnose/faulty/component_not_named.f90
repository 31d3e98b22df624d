! expect: not-present g Add `copy(g%cells)` to the `data` of line 9
program component
  type grid
    real, allocatable :: cells(:)
  end type
  type(grid) :: g
  allocate(g%cells(8))
  g%cells = 0
  !$acc data create(g)
  !$acc parallel loop
  do i = 1, 8
    g%cells(i) = i
  end do
  !$acc end data
  print '(f4.1)', g%cells(3)
end program
