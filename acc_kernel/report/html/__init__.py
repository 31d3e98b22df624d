"""A report as HTML: under a cell, in a saved notebook, and as a page that stands alone."""
