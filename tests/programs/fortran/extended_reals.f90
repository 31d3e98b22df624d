! `real(10)` has the host's range and digits, in constants, intrinsics and reductions too.
program extended_reals
  implicit none
  integer, parameter :: xp = selected_real_kind(18)
  real(xp), parameter :: third = 1.0_xp / 3, large = 1e4000_xp
  real(xp) :: device(8, 10), host(8, 10), total, largest
  integer :: i
  total = 2.0_xp**62
  !$acc parallel loop reduction(+:total)
  do i = 1, 10
    call compute(i, device(:, i))
    total = total + 1
  end do
  !$acc kernels
  largest = maxval(device(2, :))
  !$acc end kernels
  do i = 1, 10
    call compute(i, host(:, i))
  end do
  print '(i0, f22.0, es16.6e4)', count(device /= host), total, largest
contains
  subroutine compute(i, r)
    !$acc routine seq
    integer, intent(in) :: i
    real(xp), intent(out) :: r(8)
    complex(xp) :: z
    r(1) = i * third + 0.1_xp - 0.1
    r(2) = large / i
    r(3) = huge(r) / i
    r(4) = tiny(r) * epsilon(r) * i
    r(5) = sqrt(i + third)**2 + abs(-third) + sign(third, -1.0_xp)
    r(6) = modulo(-i * third, 0.7_xp) + max(third, 0.2_xp) + aint(i * third) + nint(i * third)
    r(7) = 4611686018427387905_8 + real(i, xp)
    z = cmplx(third, i, xp) * (0.0_xp, 0.1_xp)
    r(8) = aimag(conjg(z)) + real(z)
  end subroutine
end program
