! What a call does to its arguments, and derived types that point to each other.
module kinds_of_types
  implicit none
  type :: branch
    type(node), pointer :: children(:) => null()
  end type
  type :: node
    type(branch) :: below
    integer :: weight = 3
  end type
  type :: shape
    integer :: sides = 1
  end type
  type, extends(shape) :: square
    integer :: edge = 7
  end type
  type :: holder
    class(shape), allocatable :: item
    integer :: after = 5
  end type
  interface assignment(=)
    module procedure doubled
  end interface
contains
  elemental subroutine doubled(left, right)
    type(shape), intent(out) :: left
    type(shape), intent(in) :: right
    left%sides = 2 * right%sides
  end subroutine
  elemental subroutine put(from, to)
    integer, intent(in) :: from
    integer, intent(out) :: to
    to = from
  end subroutine
  integer function scaled(x, by)
    integer, value :: x
    integer, value, optional :: by
    if (present(by)) by = by + 1
    scaled = x
    scaled = scaled * or_one(by)
  end function
  integer function or_one(given)
    integer, optional :: given
    or_one = 1
    if (present(given)) or_one = given
  end function
  subroutine renew(many, one)
    type(node), intent(out) :: many(2)
    type(node), intent(out), optional :: one
  end subroutine
  integer function fresh()
    type(node) :: own
    fresh = own%weight + merge(100, 0, associated(own%below%children))
  end function
  integer function spread_out(n)
    integer :: n, status, k
    integer, allocatable :: work(:), twin(:), rows(:, :)
    allocate (work(0:n), stat=status)
    work = [(k, k = 0, n)]
    allocate (twin, source=work)
    deallocate (work)
    allocate (work(2), source=1)
    spread_out = status + lbound(twin, 1) + twin(n) + sum(work)
    do k = 1, 2
      allocate (rows(k, n))
      rows = k
      spread_out = spread_out + sum(rows)
      deallocate (rows)
    end do
  end function
  integer function total(four)
    integer :: four(4)
    total = sum(four)
  end function
end module

program dummies_and_types
  use kinds_of_types
  implicit none
  type(branch) :: root
  type(node) :: nodes(3)
  type(shape) :: shapes(3)
  type(holder) :: box
  class(shape), allocatable :: mixed(:)
  integer, target :: grid(3, 2)
  integer, pointer :: corner
  integer :: a(4), factor, i, j

  nodes%weight = 0
  shapes%sides = [1, 2, 3]
  a = [1, 2, 3, 4]
  factor = 2
  grid = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  !$acc serial copy(factor)
  if (.not. associated(root%children)) call renew(nodes(1:2), nodes(3))
  shapes = shapes([2, 3, 1])
  call put(a(1:3) + 10, a(2:4))
  a(1) = scaled(5) + scaled(5, factor) + fresh() + total(grid(1:2, :))
  !$acc end serial
  print '(*(i3))', nodes%weight, shapes%sides, a, factor

  allocate (square :: mixed(3), box%item)
  !$acc parallel loop copy(box, box%item)
  do i = 1, 3
    mixed(i)%sides = box%item%sides + box%after * i
  end do
  select type (mixed)
  type is (square)
    print '(*(i3))', mixed%sides, mixed%edge
  end select

  !$acc parallel loop gang private(corner)
  do j = 1, 2
    corner => grid(1, j)
    corner = -corner
    !$acc loop vector private(i, j)
    do i = 2, 3
      grid(i, j) = 10 * j + i
    end do
  end do
  !$acc parallel loop gang(static:factor)
  do i = 1, 4
    a(i) = amax0(i, 2) + max1(1.5, 2.5) + 10 * spread_out(i)
  end do
  print '(*(i4))', grid, a
end program
