! Calls from device code, with each way of passing an argument, and module data under `declare`.
module tools
  implicit none
  integer :: offset = 5
  real(8), allocatable :: lookup(:)
  !$acc declare copyin(offset) create(lookup)
  interface twice
    module procedure twice_integer, twice_real
  end interface
contains
  elemental integer function twice_integer(k)
    !$acc routine seq
    integer, intent(in) :: k
    twice_integer = 2 * k + offset
  end function

  real(8) function twice_real(x, plus) result(y)
    !$acc routine seq
    real(8), value :: x
    real(8), intent(in), optional :: plus
    x = 2 * x
    y = x + lookup(0)
    if (present(plus)) y = y + plus + 1
  end function

  subroutine pass_on(x, plus)
    real(8), intent(inout) :: x(:)
    real(8), intent(in), optional :: plus
    integer :: i
    !$acc parallel loop
    do i = 1, size(x)
      x(i) = twice_real(x(i), plus)
    end do
  end subroutine

  recursive integer function factorial(k) result(f)
    !$acc routine seq
    integer, intent(in) :: k
    f = 1
    if (k < 2) return
    f = k * factorial(k - 1)
  end function

  pure function cross(a, b)
    !$acc routine seq
    integer, intent(in) :: a(3), b(:)
    integer :: cross(3)
    cross = cshift(a, 1) * cshift(b, 2) - cshift(a, 2) * cshift(b, 1)
  end function

  subroutine accumulate(row, n)
    !$acc routine seq
    integer, intent(in) :: n
    integer, intent(inout) :: row(0:n - 1)
    integer :: copy(n), i
    copy = row
    do i = 1, n
      row(i - 1) = sum(copy(:i))
    end do
  end subroutine

  subroutine scale(column, by)
    !$acc routine vector
    integer, intent(inout) :: column(:)
    integer, intent(in) :: by
    integer :: i, before(size(column))
    !$acc loop vector
    do i = 1, size(column)
      before(i) = column(i)
    end do
    !$acc loop vector
    do i = 1, size(column)
      column(i) = before(size(column) + 1 - i) * by
    end do
    column = column(size(column):1:-1)
  end subroutine
end module

module drawing
  interface
    module subroutine number(a)
      integer :: a(:)
    end subroutine
  end interface
end module

submodule (drawing) numbering
contains
  module procedure number
    !$acc kernels
    a = a + [(i, i = 1, size(a))]
    !$acc end kernels
  end procedure
end submodule

subroutine exchange(a, b)
  !$acc routine seq
  integer a, b
  keep = a
  a = b
  b = keep
end

program procedures
  use drawing
  use tools, double => twice
  implicit none
  integer :: i, m(3, 4), results(4), base
  real(8) :: x(4)
  !$acc routine(exchange) seq

  allocate (lookup(0:1))
  lookup = [0.5d0, 9d0]
  !$acc update device(lookup)
  m = reshape([(i * i, i = 1, 12)], shape(m))
  base = 1000
  !$acc parallel loop
  do i = 1, 4
    results(i) = double(i) + factorial(i + 2) + inner(i)
    x(i) = double(1d0 * i) + double(plus=100d0, x=1d0)
    m(:, i) = cross(m(:, i), [1, 0, i])
    call exchange(m(1, i), m(3, i))
  end do
  !$acc parallel loop
  do i = 1, 3
    call accumulate(m(i, :), 4)
  end do
  !$acc parallel loop gang
  do i = 1, 4
    call scale(m(:, i), i)
  end do
  !$acc kernels
  results = double(results)
  !$acc end kernels
  call number(results)
  call pass_on(x)
  call pass_on(x(::2), 3d0)
  deallocate (lookup)
  print '(12i6)', results, m
  print '(4f7.1)', x
contains
  integer function inner(k)
    !$acc routine seq
    integer, intent(in) :: k
    inner = base * k
  end function
end program
