"""The only code that changes a user's files.

A command describes what it has decided as a `Plan` of `steps`. `preflight` says which of them the
disk would refuse. `apply` makes them under a `journal`, which then joins the `history`.
"""
