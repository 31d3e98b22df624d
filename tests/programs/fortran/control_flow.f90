! Every construct and branch of Fortran's, inside a parallel loop.
program control_flow
  implicit none
  integer, parameter :: n = 12
  integer :: i, j, k, steps(n), kinds(n), pairs(n), jumps(n), after(n), grid(n, 3)
  character :: letters(n)
  character(4) :: words(n)

  !$acc parallel loop private(k)
  do i = 1, n
    k = i
    steps(i) = 0
    do while (k /= 1)
      k = merge(k / 2, 3 * k + 1, mod(k, 2) == 0)
      steps(i) = steps(i) + 1
    end do

    select case (i)
    case default
      kinds(i) = 0
    case (:2)
      kinds(i) = 1
    case (4, 6:8)
      kinds(i) = 2
      if (i == 7) cycle
      kinds(i) = 3
    case (11:)
      kinds(i) = 4
    end select
  end do

  !$acc parallel loop
  do i = 1, n
    pairs(i) = 0
    !$acc loop seq
    rows: do j = 1, i
      do k = i, 1, -2
        if (k == j) cycle rows
        if (j * k > 40) exit rows
        if (k < 3) exit
        pairs(i) = pairs(i) + 1
      end do
    end do rows
    after(i) = 100 * j

    jumps(i) = 0
10  jumps(i) = jumps(i) + 3
    if (jumps(i) < i) go to 10

    associate (row => grid(i, :), twice => 2 * i)
      row = [twice, twice + 1, steps(i)]
      check: block
        integer :: own(2)
        own = row(1:2)
        if (i > 9) exit check
        row(1:2) = own(2:1:-1)
      end block check
    end associate

    letters(i) = achar(iachar('a') + i)
    if (letters(i) > 'h') then
      words(i) = 'late'
    else if (letters(i) == 'c') then
      words(i) = 'c'
    else
      words(i) = 'early'
      k = 1 + mod(i, 4)
      if (words(i)(k:k) /= 'a') words(i)(k:k) = letters(i)
    end if
  end do
  print '(12i5)', steps, kinds, pairs, after, jumps, grid
  print '(12(1x,a))', letters, words

  ! The host may leave a `data` construct early.
  do k = 1, 3
    !$acc data copy(steps)
    !$acc kernels
    steps = steps + k
    !$acc end kernels
    if (k == 1) cycle
    if (k == 2) exit
    !$acc end data
  end do
  print '(12i5)', steps

  flush (6)
  !$acc serial
  print *, 'sum', steps(1) + 1, steps(2) > 0
  write (*, '(a,i3,f8.3,es12.4)') words(3), kinds(4), 1.5, 1234.5d0
  !$acc end serial
end program
