"""Running explainers over a suite.

`run` drives: it hands batches to workers, saves what comes back, and writes the result.
`session` is what a worker does, wherever it is: in this process, in a child, or on Ray.
"""
