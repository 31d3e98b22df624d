! Named ranges on the timeline, as in the module that comes with NVIDIA's compiler.
! It defines no symbols, since many programs bring a module of this name themselves.
module nvtx
  implicit none
  private
  public :: nvtxStartRange, nvtxEndRange, nvtxRangePush, nvtxRangePop, nvtxMark

  interface nvtxStartRange
    subroutine f_nvtx_push(name, id)
      character(*), intent(in) :: name
      integer, intent(in), optional :: id  ! picks a colour in NVIDIA's profiler
    end subroutine
  end interface
  interface nvtxRangePush
    procedure f_nvtx_push
  end interface
  interface nvtxMark
    subroutine f_nvtx_mark(name)
      character(*), intent(in) :: name
    end subroutine
  end interface
  interface nvtxEndRange
    subroutine nvtxRangePop() bind(c, name="nvtxRangePop")
    end subroutine
  end interface
end module
