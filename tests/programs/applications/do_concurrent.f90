! acc: -stdpar=gpu -gpu=mem:separate
! `do concurrent` works on the device's copies, beside OpenACC's data directives.
module fields
  implicit none
  real(8), allocatable :: u(:, :)
contains
  pure real(8) function doubled(x)
    real(8), intent(in) :: x
    real(8) :: parts(2)
    integer :: k
    do concurrent (k = 1:2)
      parts(k) = x
    end do
    doubled = sum(parts)
  end function

  subroutine double_it(n)
    integer :: n, i, j
    real(8) :: old
    do concurrent (i = 1:n, j = 1:n, i /= j) local(old)
      old = u(i, j)
      u(i, j) = doubled(old)
    end do
  end subroutine
end module

program concurrent
  use fields
  implicit none
  real(8) :: total, row, rows(50)
  integer :: i, j, found
  allocate (u(50, 50))
  u = 1
  u(7, 7) = -1
  total = 0
  found = 0
  !$acc enter data copyin(u)
  call double_it(50)
  do concurrent (j = 1:50, i = 1:50) reduce(+:total)
    total = total + u(i, j)
  end do
  columns: do concurrent (j = 1:50)
    row = 0
    do concurrent (i = 1:50) reduce(+:row)
      row = row + u(i, j)
    end do
    rows(j) = row
  end do columns
  do concurrent (i = 1:50) shared(found)
    if (u(i, i) < 0) found = i
  end do
  !$acc exit data copyout(u)
  print '(3f7.1,i2)', sum(u), total, rows(7), found
end program
