"""A `Report` comes in; text, HTML, JSON or a Perfetto trace goes out. It only shows.

`model` is the record, and `storage` its JSON. `profile`, `lanes`, `agreement` and `comparison` work
out what the forms share: totals, the timeline's rows, whether two runs printed the same, and which
of several is best.
"""
