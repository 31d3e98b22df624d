"""A `Recipe` of sources and options comes in; a program that can be loaded or run goes out.

`build` is the way in. `host` takes each file through its front end and its host compiler, while
`kernels`, `images` and `nvrtc` compile the generated code; `link` joins them with the runtime,
which `native` builds once. A `workspace` holds one build's scratch folder and `jobs`, and the
`cache` keeps every result. For a large executable, `parallel` makes the generated code on every
core, and `incremental` builds again only the Fortran files that an edit affects.
"""
