! Reducing intrinsics on values at the ends of the number line, and a barrier among OpenMP's threads.
use ieee_arithmetic
use omp_lib
real :: lost(3), low(3), large(2), length
integer :: places(5), mine(0:3), theirs(0:3)
lost = ieee_value(1.0, ieee_quiet_nan)
low = ieee_value(1.0, ieee_negative_inf)
large = [3e30, 4e30]
!$acc kernels
places(1) = maxloc(lost, 1)
places(2) = minloc(lost, 1, mask=[.false., .true., .true.])
places(3) = maxloc(low, 1)
places(4) = maxloc(low, 1, mask=low > 0)
places(5) = maxloc(large, 1)
length = norm2(large)
!$acc end kernels
print '(5i2, es9.1)', places, length

call edges(large(2:1), 2)

!$omp target parallel num_threads(4) map(from: mine, theirs)
mine(omp_get_thread_num()) = 10 * omp_get_thread_num()
!$omp barrier
theirs(omp_get_thread_num()) = mine(3 - omp_get_thread_num())
!$omp end target parallel
print '(4i3)', theirs
contains
  subroutine edges(none, n)
    real :: none(0:), fewer(5:n), sunk(9), found(4)
    integer :: bounds(4)
    sunk = ieee_value(1.0, ieee_negative_inf)
    !$acc kernels
    bounds = [lbound(none, 1), ubound(none, 1), lbound(fewer), ubound(fewer)]
    found(1) = maxval(sunk)
    found(2) = maxval(sunk, mask=sunk < 0)
    found(3) = maxval(sunk, mask=sunk > 0)
    found(4) = minval(none)
    !$acc end kernels
    print '(4i2, 4l2)', bounds, found(1:2) < -huge(1.0), abs(found(3:4)) == huge(1.0)
  end subroutine
end
