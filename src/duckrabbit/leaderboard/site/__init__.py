"""The static site. It opens from disk, loads nothing from elsewhere, and names no file after
anything that a result says.
"""
