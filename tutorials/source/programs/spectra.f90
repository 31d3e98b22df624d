program spectra
  implicit none
  integer, parameter :: stars = 8192, bands = 512, classes = 8
  integer :: light(bands, stars), class_of(stars), total(bands, classes), night, s, b
  integer, parameter :: chunks = 64, chunk = stars / chunks !: private
  integer :: partial(bands, classes, chunks), k, c !: private

  total = 0
  do s = 1, stars
    class_of(s) = 1 + mod(s * s / 7, classes)
    light(:, s) = [(mod(s + 3 * b, 11), b = 1, bands)]
  end do

  !$acc data copyin(light, class_of) copy(total) !: -private
  !$acc data copyin(light, class_of) copy(total) create(zero: partial) !: private
  do night = 1, NIGHTS
    !$acc parallel loop collapse(2) !: racy atomic
    do s = 1, stars !: racy atomic
      do b = 1, bands !: racy atomic
        !$acc atomic update !: atomic
        total(b, class_of(s)) = total(b, class_of(s)) + light(b, s) !: racy atomic
      end do !: racy atomic
    end do !: racy atomic
    !$acc parallel loop !: interchange
    do b = 1, bands !: interchange
      !$acc loop seq !: interchange
      do s = 1, stars !: interchange
        total(b, class_of(s)) = total(b, class_of(s)) + light(b, s) !: interchange
      end do !: interchange
    end do !: interchange
    !$acc parallel loop collapse(2) !: private
    do k = 1, chunks !: private
      do b = 1, bands !: private
        !$acc loop seq !: private
        do s = (k - 1) * chunk + 1, k * chunk !: private
          partial(b, class_of(s), k) = partial(b, class_of(s), k) + light(b, s) !: private
        end do !: private
      end do !: private
    end do !: private
  end do
!: private
  !$acc parallel loop collapse(2) !: private
  do c = 1, classes !: private
    do b = 1, bands !: private
      total(b, c) = sum(partial(b, c, :)) !: private
    end do !: private
  end do !: private
  !$acc end data

  print '(a, i0, a, i0)', 'class 2, band 5: ', total(5, 2), '; all light: ', sum(total)
end program
