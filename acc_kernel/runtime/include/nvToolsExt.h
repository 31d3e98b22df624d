/* Where NVTX lived before its version 3. */
#include "nvtx3/nvToolsExt.h"
