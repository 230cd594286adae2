"""One run of a job: the rules, as plain functions on numbers, and the two control loops that call them.

A rule takes `m` (the `Model`, constant), `j` (the `Job`, its changing numbers) and `s` (the `Stores`, its tables).
"""
