"""Which real data can be had, and the faces that stand in when Yale B cannot."""

from functools import cache

from sketchssc.datasets.download import DataUnavailable
from sketchssc.datasets.hopkins import locate_hopkins
from sketchssc.datasets.rendered import render_faces
from sketchssc.datasets.yaleb import Faces, load_yaleb, locate_yaleb


@cache
def why_unavailable(data: str) -> str | None:
    """None if "faces", "yaleb" or "hopkins" is found or downloaded; else how to supply it."""
    if data == "faces":
        return why_unavailable("yaleb")
    try:
        {"yaleb": locate_yaleb, "hopkins": locate_hopkins}[data]()
    except DataUnavailable as error:
        return str(error)
    return None


@cache
def faces(rendered: bool) -> Faces:
    """Extended Yale B, or rendered surfaces."""
    return render_faces() if rendered else load_yaleb()
