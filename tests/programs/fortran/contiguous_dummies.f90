! An array without gaps reaches a `contiguous`, explicit-shape or assumed-size dummy as itself, so
! that a region there finds it on the device. One with gaps is still copied in and out.
module layers
  implicit none
  integer, parameter :: wp = kind(1d0)
  type cell
    integer :: count = 0
  end type
  type grid
    real(wp), pointer :: p(:, :)
    real(wp), allocatable :: v(:, :)
    type(cell), pointer :: cells(:)
    procedure(add), pointer, nopass :: chosen
  contains
    procedure :: raise
  end type
  interface increase
    module procedure add, tally
  end interface
contains
  subroutine add(a, b)
    real(wp), contiguous :: a(:, :)
    real(wp), contiguous, optional :: b(:, :)
    !$acc kernels
    a = a + 1
    !$acc end kernels
    if (present(b)) b = b + 1
  end subroutine
  subroutine tally(cells)
    type(cell), contiguous, intent(inout) :: cells(:)
    integer :: i
    !$acc parallel loop present(cells)
    do i = 1, size(cells)
      cells(i)%count = cells(i)%count + i
    end do
  end subroutine
  subroutine raise(self, a)
    class(grid) :: self
    real(wp), contiguous :: a(:, :)
    call add(a)
  end subroutine
  subroutine old(a, b, n)
    integer :: n
    real(wp) :: a(n), b(*)
    !$acc kernels present(a, b(1:n))
    a = a + 1
    !$acc end kernels
  end subroutine
  real(wp) function total(a)
    real(wp), contiguous, intent(in) :: a(:, :)
    !$acc kernels present(a)
    total = sum(a)
    !$acc end kernels
  end function
  subroutine outer(a, step, missing)
    real(wp), intent(inout) :: a(0:, 0:)
    procedure(add) :: step
    real(wp), optional :: missing(:, :)
    integer :: i
    call add(a)
    call increase(b=missing, a=a(:, 1:2))
    if (size(a) > 0) call step(a)
    call old(a, a, size(a))
    print '(a, f6.1)', 'total(a) =', total(a)
    do i = 1, nint(total(a)) / 36
      print '(i0)', i
    end do
    named: do while (total(a) < 100)
      call add(a)
    end do named
    choice: if (total(a) < 0) then
      print *, 'negative'
    else if (total(a) > 100) then choice
      print '(a)', 'large'
    else choice
      print *, 'small'
    end if choice
  end subroutine
end module

program contiguous_dummies
  use layers, only: grid, outer, add, increase, total
  implicit none
  real(8), allocatable, target :: u(:, :)
  real(8) :: gaps(4, 4), seen
  type(grid) :: g(2)
  integer :: n
  n = 4
  allocate (u(n, n), g(2)%v(n, n), g(2)%cells(n))
  u = 1
  gaps = 0
  g(2)%v = 0
  g(2)%p => u
  g(2)%chosen => add
  !$acc data copy(u, g(2)%v, g(2)%cells)
  call outer(u, add)
  call add(u(1:n, :), gaps(1:n:2, :))
  call g(n - 2)%raise(g(2)%p)
  call g(2)%chosen(g(2)%p)
  call add(g(2)%v(1:n, 2:3))
  call increase(g(2)%cells)
  seen = total(g(2)%p) + total(g(2)%v(:n, :))
  !$acc end data
  print '(4f6.1, i3)', sum(u), sum(gaps), sum(g(2)%v), seen, sum(g(2)%cells%count)
end program
