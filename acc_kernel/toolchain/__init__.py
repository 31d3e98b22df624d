"""From source files to a program that can be loaded: compilers, NVRTC, linking and the cache."""
