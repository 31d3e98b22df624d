program mandelbrot
  implicit none
  integer, parameter :: side = 1024, band = 128
  integer :: image(0:side-1, 0:side-1), top, x, y, n
  complex(8) :: z

  !$acc data create(image)
  do top = 0, side - 1, band
    !$acc parallel loop collapse(2) !: -solved
    !$acc parallel loop collapse(2) async(mod(top / band, 2)) !: solved
    do y = top, top + band - 1
      do x = 0, side - 1
        z = 0
        do n = 0, 99
          if (real(z)**2 + aimag(z)**2 >= 4) exit
          z = z * z + cmplx(3d0 * x / side - 2, 3d0 * y / side - 1.5d0, 8)
        end do
        image(x, y) = n
      end do
    end do
    !$acc update self(image(:, top:top+band-1)) !: -solved
    !$acc update self(image(:, top:top+band-1)) async(mod(top / band, 2)) !: solved
  end do
  !$acc wait !: solved
  !$acc end data

  print '(a, f4.2)', 'area ', 9d0 * count(image == 100) / side**2
end program
