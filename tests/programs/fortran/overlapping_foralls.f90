! A `forall` that reads what it writes touches only the elements that it names.
program overlapping_foralls
  implicit none
  integer, parameter :: n = 300
  integer :: a(0:39, n), flat(10 * n), order(6), copy(6), i, j, k
  real :: x(5, 5, n)
  logical :: flags(4, n)
  integer, target :: w(6)
  integer, pointer :: alias(:)

  a = reshape([(mod(7 * i, 101), i = 1, 40 * n)], [40, n])
  flat = [(i, i = 1, 10 * n)]
  x = reshape([(mod(i, 13), i = 1, 25 * n)], [5, 5, n])
  flags = reshape([(mod(i, 3) == 0, i = 1, 4 * n)], [4, n])
  !$acc parallel loop
  do i = 1, n
    do k = 0, 39
      forall (j = 0:k - 1) a(j, i) = a(k - 1 - j, i) + 1
    end do
    forall (J = 39:2:-3) a(J, i) = a(j - 1, i) + sum(a(j - 2:j, i))
    forall (j = 1:39, a(j - 1, i) > 60) a(j, i) = a(j - 1, i) / 2.0
    forall (j = 1:10) flat(10 * (i - 1) + j) = flat(10 * i + 1 - j)
    forall (j = 1:5, k = 1:5:2) x(j, k, i) = x(k, j, i)
    forall (j = 1:4) flags(j, i) = .not. flags(5 - j, i)
    forall (j = 1:39, mod(a(j - 1, i), 2) == 0)
      a(j, i) = a(j - 1, i) + 1
      a(40 - j, i) = a(j, i) * 3
    end forall
  end do
  print '(i0)', sum(a * spread([(j, j = 1, 40)], 2, n)), sum(flat(1::10))
  print '(i0)', nint(sum(x(2, :, :))), count(flags(1, :) .and. flags(2, :))

  ! The bounds are those from before any store, as the standard says. GCC 12 reads them again.
  order = [3, 1, 2, 6, 4, 5]
  copy = 0
  !$acc kernels
  forall (j = 1:order(1) + 2) order(j) = order(7 - j)
  forall (j = 1:order(1))
    order(j) = 1
    copy(j) = j
  end forall
  !$acc end kernels
  print '(6i2)', order, copy

  ! So is the mask, by whatever name it reads.
  w = [(i, i = 1, 6)]
  alias => w
  !$acc serial copy(w)
  forall (j = 1:6, alias(j) > 3)
    w(j) = 0
    copy(j) = -j
  end forall
  !$acc end serial
  print '(6i3)', w, copy
end program
