"""A `Report` comes in; text, HTML, JSON or a Perfetto trace goes out. It only shows.

`model` is the record, and `storage` its JSON. The others work out what the forms share: totals
(`profile`), the costliest lines (`costs`), what limits each kernel (`roofline`), the timeline's
rows (`lanes`), whether two runs printed the same (`agreement`), and which of several is best
(`comparison`).
"""
