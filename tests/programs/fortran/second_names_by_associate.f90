! An associate name or a pointer, used in one region beside the variable that it stands for.
program second_names
  implicit none
  type grid
    real(8) :: u(1000)
  end type
  real(8) :: a(1000)
  real(8), allocatable :: c(:)
  real(8), target :: s
  real(8), pointer :: p
  type(grid) :: g
  integer :: i

  a = [(i, i = 1, 1000)]
  c = a
  g%u = a
  associate (b => a)
    !$acc kernels
    b(2:) = a(:999)
    !$acc end kernels
  end associate
  print '(2f8.1)', a(2), a(1000)

  associate (b => c)
    !$acc kernels copy(c)
    do i = 2, 1000
      b(i) = c(i - 1) + 2
    end do
    !$acc end kernels
  end associate
  print '(f8.1)', c(1000)

  associate (pivot => c(10))
    !$acc kernels copy(c)
    do i = 1, 1000
      c(i) = c(i) - pivot
    end do
    !$acc end kernels
  end associate
  print '(2f8.1)', c(1), c(1000)

  associate (u => g%u)
    associate (v => u)
      !$acc kernels copy(g)
      v(2:) = g%u(:999)
      !$acc end kernels
    end associate
  end associate
  print '(f8.1)', g%u(1000)

  s = 1
  p => s
  !$acc kernels copy(s)
  do i = 1, 1000
    a(i) = s
    p = p + 1
  end do
  !$acc end kernels
  print '(2f8.1)', s, a(1000)
end program
