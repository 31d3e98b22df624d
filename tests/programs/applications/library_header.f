c The header of OpenACC 1.0, after a heading that is continued and an interface.
      subroutine show(label,
     &                number)
      implicit none
      character(*) label
      integer number
      interface
        subroutine other()
        end subroutine
      end interface
      include 'openacc_lib.h'
      integer(acc_device_property) property
      property = acc_property_memory
      print '(a,l2,i3)', label, acc_get_property(number,
     &  acc_device_current, property) .gt. 0, __LINE__
      end

      implicit none
      include "openacc_lib.h"
      call show('memory', acc_get_device_num(acc_device_nvidia))
      end
