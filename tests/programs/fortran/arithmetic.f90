! Fortran's own arithmetic: the device computes what the host does.
program arithmetic
  use iso_fortran_env, only: int8, int64, dp => real64
  implicit none
  integer :: k(4) = [-7, 2, 3, 29], whole(35)
  integer(int64) :: wide(3)
  integer(int8) :: small = -100
  real :: s = 0.1
  real(dp) :: x(3) = [-7.5_dp, 2.0_dp, 0.3_dp], reals(20)
  complex(dp) :: z = (3, -4), numbers(6), total = 0
  logical :: truths(6), every = .true.
  integer :: i

  !$acc serial
  whole(1:6) = [k(1) / k(2), mod(k(1), k(3)), modulo(k(1), k(3)), k(2)**k(3)**k(2), &
                -k(2)**2, k(2)**(-1)]
  whole(7:12) = [nint(x(1)), floor(x(1)), ceiling(x(1)), int(x(1)), sign(k(3), k(1)), dim(9, k(2))]
  whole(13:16) = [ishft(k(1), -28), ishftc(k(4), 3, 5), ibits(k(4), 2, 3), ieor(k(1), not(k(4)))]
  whole(17:20) = [popcnt(k(1)), leadz(k(4)), trailz(4 * k(2)), ibclr(ibset(k(4), 1), 0)]
  whole(21:24) = [int(small / 3_int8), popcnt(small), int(ishft(small, -1)), shifta(k(1), 1)]
  whole(25:28) = [exponent(x(1)), kind(s * x(1)), max(k(1), k(2), k(3)), transfer(s, 1)]
  whole(29:32) = [maskr(k(3)), maskl(k(2)), merge_bits(k(1), k(4), 12), dshiftl(k(4), k(1), k(3))]
  whole(33:35) = [dshiftr(k(4), k(1), k(3)), merge(1, 0, bgt(k(1), k(4))), k(1)]
  call mvbits(k(4), 1, k(3), whole(35), 4)
  wide = [int(k(4), int64)**8, huge(wide) - k(2), k(4) * 1000000000_int64]
  reals(1:4) = [x(2)**(-k(2)) * 3, x(2)**x(3), 0.1 * x(2), s + x(3)]
  reals(5:8) = [mod(x(1), x(2)), modulo(x(1), x(2)), k(1) / k(2) * x(2), 1 / x(2)]
  reals(9:12) = [aint(x(1)), anint(x(1)), sign(x(3), x(1)), fraction(x(1))]
  reals(13:16) = [atan2(x(1), x(2)), log10(x(3)), gamma(x(3)), erf(x(3))]
  reals(17:20) = [abs(z), aimag(z), z%re, (x(3) + 1d16) - 1d16]
  numbers = [z * conjg(z), z / (1, 2), z**2, sqrt(z), exp(z / 4), cmplx(k(2), x(3), dp) - s]
  truths(1:3) = [k(1) < 0 .neqv. k(2) < 0, .not. k(2) > 0 .or. k(3) > 0, btest(k(4), 1)]
  truths(4:6) = [s == 0.1_dp, z == (3, -4), x(1) < 0 .eqv. .false. .and. .true.]
  !$acc end serial
  print '(7i12)', whole
  print '(3i21)', wide
  print '(4f18.12)', reals, numbers
  print '(6l2)', truths

  !$acc parallel loop reduction(+:total) reduction(.and.:every)
  do i = 1, 100
    total = total + z * i
    every = every .and. i < 100
  end do
  print '(2f10.1,l2)', total, every
end program
