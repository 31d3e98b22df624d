! Derived types: deep copy, operators, bound procedures, constructors and defaults.
module geometry
  implicit none
  private
  public :: point, cloud, weighted, operator(+), operator(.dot.)

  type point
    integer(1) :: tag = 7
    real(8) :: x = 0, y = 0
  contains
    procedure :: length
  end type
  type, extends(point) :: weighted
    real :: weights(0:1) = [0.25, 0.75]
  end type
  type cloud
    integer :: n
    type(point), allocatable :: points(:)
    real(8), allocatable :: heat(:,:)
    integer, pointer :: marks(:) => null()
    integer, allocatable :: scale
  end type

  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
contains
  elemental type(point) function add(a, b)
    !$acc routine seq
    type(point), intent(in) :: a, b
    add = point(x=a%x + b%x, y=a%y + b%y)
  end function

  pure real(8) function dot(a, b)
    !$acc routine seq
    type(point), intent(in) :: a, b
    dot = a%x * b%x + a%y * b%y
  end function

  real(8) function length(self)
    !$acc routine seq
    class(point), intent(in) :: self
    length = hypot(self%x, self%y)
  end function
end module

program derived_types
  use geometry
  use openacc
  implicit none
  type(cloud) :: c, many(2)
  type(weighted) :: heavy(3)
  integer, target :: marks(8) = 0
  integer :: i, j

  c%n = 4
  c%points = [(point(1, 3 * i, 4 * i), i = 1, 4)]
  allocate (c%heat(0:1, 4), c%scale)
  c%scale = 10
  c%marks => marks(2::2)
  !$acc enter data copyin(c, marks)
  !$acc enter data copyin(c%points, c%scale) create(c%heat)
  call acc_attach(c%marks)
  !$acc parallel loop present(c)
  do i = 1, c%n
    c%heat(0, i) = c%points(i)%length() * c%scale
    c%heat(1, i) = c%points(i) .dot. point(y=1)
    c%marks(i) = size(c%heat) + i
  end do
  !$acc kernels present(c)
  c%points = c%points + point(x=0.5d0)
  c%points%y = -c%points%y
  !$acc end kernels
  call acc_detach(c%marks)
  !$acc exit data copyout(c%points, c%heat, marks) delete(c%scale)
  !$acc exit data delete(c)
  print '(8f7.1)', c%heat, c%points%x, c%points%y
  print '(12i3)', marks, c%points%tag

  !$acc enter data copyin(many)
  do j = 1, 2
    allocate (many(j)%heat(j, 2))
    !$acc enter data create(many(j)%heat)
  end do
  !$acc parallel loop present(many)
  do j = 1, 2
    many(j)%heat = j + merge(0.5, 0., allocated(many(j)%points))
  end do
  do j = 1, 2
    !$acc exit data copyout(many(j)%heat)
    print '(4f5.1)', many(j)%heat
  end do
  !$acc exit data delete(many)

  !$acc parallel loop
  do i = 1, 3
    block
      type(weighted) :: fresh
      fresh%x = 3 * i * fresh%weights(1)
      heavy(i) = fresh
      heavy(i)%point%y = heavy(i)%length()
    end block
  end do
  print '(i2,4f6.2)', heavy
end program
