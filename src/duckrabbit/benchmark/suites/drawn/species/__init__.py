"""One module a species, named after it, with a function `draw(pen: Pen) -> None`.

An animal faces right on a page of about 100 by 100 units, y down, and is painted back to front.
`curves` describes the notation for outlines.
"""
