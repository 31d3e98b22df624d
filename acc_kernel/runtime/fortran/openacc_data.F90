! The data routines of the `openacc` module. Each takes an array, or a number of bytes from its
! start in either kind of integer. They are in openacc.c.
!
! Macros write every interface out: through `procedure(...)`, gfortran 12 passes no descriptor.
#define ARRAY type(*), target :: data_arg(..)
#define BYTES(kind) ARRAY; integer(kind), value :: bytes
#define QUEUE integer(4), value :: async_arg
#define GENERIC(name, procedure) \
  interface name; \
    procedure f_/**/name(data_arg); ARRAY; end; \
    procedure f_/**/name/**/_4(data_arg, bytes); BYTES(4); end; \
    procedure f_/**/name/**/_8(data_arg, bytes); BYTES(8); end; \
  end interface
#define DATA_ROUTINE(name) \
  GENERIC(name, subroutine); \
  interface name/**/_async; \
    subroutine f_/**/name/**/_async(data_arg, async_arg); ARRAY; QUEUE; end; \
    subroutine f_/**/name/**/_async_4(data_arg, bytes, async_arg); BYTES(4); QUEUE; end; \
    subroutine f_/**/name/**/_async_8(data_arg, bytes, async_arg); BYTES(8); QUEUE; end; \
  end interface

module openacc_data
  implicit none

  DATA_ROUTINE(acc_copyin)
  DATA_ROUTINE(acc_create)
  DATA_ROUTINE(acc_copyout)
  DATA_ROUTINE(acc_copyout_finalize)
  DATA_ROUTINE(acc_delete)
  DATA_ROUTINE(acc_delete_finalize)
  DATA_ROUTINE(acc_update_device)
  DATA_ROUTINE(acc_update_self)
  GENERIC(acc_is_present, logical function)

  interface acc_pcopyin
    procedure f_acc_copyin, f_acc_copyin_4, f_acc_copyin_8
  end interface
  interface acc_present_or_copyin
    procedure f_acc_copyin, f_acc_copyin_4, f_acc_copyin_8
  end interface
  interface acc_pcreate
    procedure f_acc_create, f_acc_create_4, f_acc_create_8
  end interface
  interface acc_present_or_create
    procedure f_acc_create, f_acc_create_4, f_acc_create_8
  end interface
end module
