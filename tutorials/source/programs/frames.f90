real(8) :: t(100, 100), next(100, 100)
integer :: sweep, frame

t = 0
t(1, :) = 100
frame = 1
!$acc data copyin(t) create(next)
do sweep = 1, moments(4)
  !$acc kernels
  next(2:99, 2:99) = (t(1:98, 2:99) + t(3:100, 2:99) + t(2:99, 1:98) + t(2:99, 3:100)) / 4
  t(2:99, 2:99) = next(2:99, 2:99)
  !$acc end kernels
  if (sweep == moments(frame)) then
    !$acc update self(t)
    frames(frame, :, :) = t
    frame = frame + 1
  end if
end do
!$acc end data
