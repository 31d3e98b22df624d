! The divergence of a flow in spectral elements of 6 x 6 x 6 points: short loops in a long nest.
program spectral
  implicit none
  integer, parameter :: p = 6
  integer :: elements = 48000, e, i, j, k, l, step
  real(8), allocatable, dimension(:,:,:,:) :: u, v, w, divergence
  real(8), allocatable :: metric(:)
  real(8) :: d(p,p), total
  integer(8) :: start, finish, rate
  allocate (u(p,p,p,elements), v(p,p,p,elements), w(p,p,p,elements), divergence(p,p,p,elements), metric(elements))
  do concurrent (l=1:p, i=1:p)
    d(i,l) = 0.25d0 * (mod(i + 3*l, 7) - 3)
  end do
  do e = 1, elements
    metric(e) = 1 + 0.125d0 * mod(e, 5)
    do concurrent (k=1:p, j=1:p, i=1:p)
      u(i,j,k,e) = mod(i*j + k + e, 7); v(i,j,k,e) = mod(i + j*k + e, 11); w(i,j,k,e) = mod(i*k + j + e, 13)
    end do
  end do
  !$acc data copyin(u, v, w, d, metric) copyout(divergence)
  do step = 0, 100
    if (step == 1) call system_clock(start, rate)
    !$acc parallel loop gang
    do e = 1, elements
      !$acc loop vector collapse(3) private(total)
      do k = 1, p
        do j = 1, p
          do i = 1, p
            total = 0
            !$acc loop seq
            do l = 1, p
              total = total + d(i,l) * u(l,j,k,e) + d(j,l) * v(i,l,k,e) + d(k,l) * w(i,j,l,e)
            end do
            divergence(i,j,k,e) = metric(e) * total
          end do
        end do
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'spectral seconds', dble(finish-start)/rate, ' check ', sum(divergence**2)
end program
