"""Running explainers over a task: fit, explain, store the maps, score them.

`pipeline` takes one job from its plan to its result, and its `scheduler` hands out the work.
Neither imports torch. They make `calls`, which a `host` answers wherever the worker is: in this
process, in a child, or on Ray. `keys` says what may be reused.
"""
