! With an argument, the host uses arrays that its lines do not name.
module fields
  implicit none
  real(8), target :: a(1000) = 0, b(1000) = 0, c(1000) = 0, d(1000) = 0, e(1000) = 0
  real(8), target :: f(1000) = 0, g(1000) = 0
  type output
    real(8), pointer :: values(:)
  end type
  type state
    real(8), allocatable :: values(:)
  end type
contains
  subroutine hook()
    c(3) = 0
  end subroutine
  function chosen() result(values)
    real(8), pointer :: values(:)
    values => f
  end function
  subroutine apply(action)
    external action
    call action()
  end subroutine
  subroutine clear(x)
    real(8) :: x
    print *, x
    x = 0
  end subroutine
  subroutine add(n, x)
    integer :: n, i
    real(8) :: x(n)
    do i = 1, n
      x(i) = x(i) + i
    end do
  end subroutine
end module

program unnamed
  use fields, renamed => e
  implicit none
  type(output) :: shown, built
  type(state) :: now, saved
  real(8), pointer :: picked(:)
  integer :: t, i
  logical :: asked
  real(8), allocatable :: strided(:), grown(:), copied(:), moved(:), spare(:)
  allocate (strided(100), grown(100), copied(50), source=1d0)
  allocate (now%values(50), moved(50), spare(70), source=1d0)
  saved = now
  asked = command_argument_count() > 0
  shown%values => b
  built = output(g)
  picked => chosen()
  do t = 1, 5
    do i = 1, 1000
      a(i) = a(i) + i; b(i) = b(i) + i; c(i) = c(i) + i; d(i) = d(i) + i
      renamed(i) = renamed(i) + i; f(i) = f(i) + i; g(i) = g(i) + i
    end do
    if (asked) then
      associate (probe => a(3))
        probe = 0
      end associate
    end if
    if (asked) print *, shown%values(3)
    if (asked) print *, built%values(3)
    if (asked) print *, picked(3)
    if (asked) call apply(hook)
    if (asked) call clear(d(3))
    call add(100, strided)
    call add(100, grown)
    if (asked) call add(50, strided(1:100:2))
    if (asked) grown = [grown, 1d0]
    do i = 1, size(copied)
      copied(i) = copied(i) + i
    end do
    if (asked) copied = grown
    do i = 1, 50
      now%values(i) = now%values(i) + i; moved(i) = moved(i) + i
    end do
    if (asked) saved = now
    if (asked .and. t == 2) call move_alloc(spare, moved)
  end do
  print *, a(3), b(3), c(3), d(3), renamed(3), sum(strided), sum(grown), sum(copied)
  print *, sum(saved%values), sum(moved)
end program
