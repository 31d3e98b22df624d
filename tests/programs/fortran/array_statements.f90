! Array assignment, `where`, `forall` and the array intrinsics keep Fortran's meaning.
program array_statements
  implicit none
  integer, parameter :: n = 8, weights(-1:1) = [1, 2, 1]
  integer :: i, j, a(n), b(n), order(n), m(3, 3), p(3, 3), v(3), found(2), totals(8)
  integer, allocatable :: big(:,:)
  integer, target :: t(n)
  integer, pointer :: late(:)
  logical :: flags(3)
  real(8) :: x(n), length

  a = [(i * i, i = 1, n)]
  order = [3, 1, 2, 8, 7, 6, 4, 5]
  !$acc kernels
  a(2:) = a(:n - 1) + 1
  a = a(n:1:-1)
  b(order) = a
  a = a(order) - a(1)
  !$acc end kernels
  print '(8i5)', a, b

  t = a
  late => t(2:)
  !$acc kernels copy(t)
  late = t(:n - 1)
  !$acc end kernels
  print '(8i5)', t

  !$acc kernels
  where (a > -20)
    a = a + maxval(b)
    b = -b
  elsewhere (mod(a, 2) == 0)
    a = 0
  elsewhere
    a = cshift(a, 1)
  end where
  where (b < 0) b = eoshift(b, -1, 99)
  !$acc end kernels
  print '(8i5)', a, b

  m = reshape([(i, i = 1, 9)], [3, 3])
  !$acc kernels
  forall (i = 1:3, j = 1:3, i /= j) m(i, j) = m(j, i) * 2
  forall (i = 2:n - 1)
    a(i) = sum(weights * a(i - 1:i + 1))
    b(i) = a(i + 1)
  end forall
  p = matmul(m, transpose(m)) + spread([1, 2, 3], 1, 3)
  m = transpose(m)
  v = maxval(p, dim=2) + minloc(m, dim=1)
  flags = any(m > 8, 1)
  !$acc end kernels
  print '(9i5)', m, p, v
  print '(8i5)', a, b
  print '(3l2)', flags

  allocate (big(0:299, 200))
  x = a
  !$acc kernels copyout(big)
  do concurrent (j = 1:200, i = 0:299)
    big(i, j) = mod(37 * i + 101 * j, 1009)
  end do
  big(1:, :) = big(:298, :) - big(1:, :)
  totals(1) = sum(big)
  totals(2) = count(big < 0)
  totals(3) = minval(big, mask=big > 0)
  totals(4) = dot_product(big(3, :), big(4, :))
  totals(5) = product(v)
  totals(6) = merge(1, 0, all(big < 1009))
  totals(7) = findloc(order, 7, 1)
  totals(8) = iany(order)
  found = maxloc(big)
  length = norm2(x)
  !$acc end kernels
  print '(10i9)', totals, found
  print '(f12.5)', length

  !$acc kernels
  do concurrent (i = 1:n) local(j) reduce(+:length)
    j = a(i)
    length = length + j
  end do
  !$acc end kernels
  do concurrent (i = 1:n) shared(a) reduce(max:length)
    length = max(length, 9d0 * a(i))
  end do
  print '(f12.5)', length

  ! Each gang has a temporary of its own.
  !$acc parallel loop gang
  do j = 1, 200
    big(1:j, j) = big(0:j - 1, j) + sum(big(:9, j))
  end do
  print *, sum(big), big(150, 200)
end program
