! acc: -stdpar
! A loop's bounds are evaluated before its first iteration, which here changes what they read.
program bounds
  implicit none
  integer, parameter :: many = 300000
  integer :: i, a(many)
  a = many
  do concurrent (i = 1:a(1))
    a(i) = 0
  end do
  print '(i0)', count(a /= 0)
  a = many
  !$acc kernels loop independent
  do i = 1, a(1)
    a(i) = 0
  end do
  print '(i0)', count(a /= 0)
  print '(i0)', cells()
contains
  pure integer function cells()
    integer :: row, column, last(2), seen(8, 8)
    last = 8
    seen = 0
    do concurrent (row = 1:last(1), column = 2:maxval(last(2:)):2, row /= column)
      seen(row, column) = 1
      if (row == 1 .and. column == 2) last = 2
    end do
    cells = sum(seen)
  end function
end program
