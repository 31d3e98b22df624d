! acc: -stdpar
! An iteration's own variables leave the outer ones alone, on the device and on the host.
module shapes
  implicit none
  integer, parameter, private :: wide = 8
  integer(wide) :: shared_by_all = 77
  type :: counter
    integer :: start = 5
  end type
contains
  pure subroutine on_the_host(r, kept)
    integer, intent(out) :: r(4), kept
    integer :: t, w(0:1), j
    t = 9
    w = [1, 2]
    do concurrent (j = 1:4) local(t) local_init(w) shared(r)
      t = j
      w(0) = w(0) + t
      if (j == 4) then
        r(j) = 0
        cycle
      end if
      r(j) = sum(w)
    end do
    kept = t + w(0)
  end subroutine
end module

program locality
  use shapes
  implicit none
  integer, target :: a(3, 4), z
  integer, pointer :: column(:), one
  integer :: r(4), rr(4, 2), kept(2), j
  integer(8) :: long, squares(2)
  type(counter) :: c

  call on_the_host(r, kept(1))
  print '(*(i3))', r, kept(1)
  do concurrent (j = 1:2)
    call on_the_host(rr(:, j), kept(j))
  end do
  print '(*(i3))', rr, kept

  a = 2
  z = 1
  one => z
  c%start = 100
  do concurrent (j = 1:4) local(column, one, c, shared_by_all)
    column => a(:, j)
    one => a(1, j)
    shared_by_all = j
    column = column * int(shared_by_all)
    one = c%start + j
  end do
  print '(*(i4))', a(1, :), sum(a(2:, :)), one, c%start, shared_by_all

  column => a(:, 2)
  do concurrent (j = 1:3) local_init(column)
    column => column(j:)
    r(j) = size(column)
  end do
  print '(*(i2))', r(:3), size(column)

  ! An index has its declared kind, whatever that of its bounds.
  do concurrent (long = 100000:100001)
    squares(long - 99999) = long * long
  end do
  print '(*(i12))', squares
  do concurrent (integer(8) :: k = 200000:200001)
    squares(k - 199999) = k * k
  end do
  print '(*(i12))', squares
end program
