"""Tables as people save them, read as a chain or as paths.

A source opens as a `Sheet` of text cells. `layouts` decides what the sheet holds, and one module reads each kind.
"""
