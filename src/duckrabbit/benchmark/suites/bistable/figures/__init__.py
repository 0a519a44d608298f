"""One file a figure, named for the animal that faces left and then the one that faces right.

Each has `draw(pen)`, which draws all but the eye, `EYE`, the place that it leaves for it, and
`NECK`, which says that its lower edge fades out. Both animals face along the page's horizontal,
so that the slope of a gaze names no class.
"""
