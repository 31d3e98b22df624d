! A pointer to one component of an array, a type with nothing in it, and edges copied by themselves.
type nothing
end type
type pair
  real :: x, y
end type
type holder
  real, pointer :: r(:)
end type
type(pair), target :: pairs(3)
type(holder) :: h
type(nothing) :: none
real, allocatable :: u(:, :)
real :: seen(3)

pairs%x = [1, 2, 3]
pairs%y = -1
h%r => pairs%x
!$acc enter data copyin(pairs, h) attach(h%r)
!$acc parallel loop
do i = 1, 3
  seen(i) = h%r(i)
  call ignore(none)
end do
print '(3f4.0)', seen

m = 400
allocate(u(0:m, 0:9))
u = 7
!$acc kernels create(u) copyin(u(:, 0), u(:, 9)) copyin(u(0, 1:8), u(m, 1:8))
seen = [u(2, 0), u(0, 2), u(m, 2)]
!$acc end kernels
print '(3f4.0)', seen
contains
  subroutine ignore(a)
    !$acc routine seq
    type(nothing) :: a, b
    b = a
  end subroutine
end program
