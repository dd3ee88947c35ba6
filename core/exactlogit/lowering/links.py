"""Lowers links to rows, or to special ordered sets where no big-M is small enough."""

from exactlogit.ir.constructs import SOS1, Links
from exactlogit.ir.links import links_to_big_m, links_to_sos1
from exactlogit.ir.model import Model
from exactlogit.plugins.lowering import Rewrite


class LinksToBigM(Rewrite):
    """Writes lower * z <= beta <= upper * z, for bounds of up to 10,000."""

    name, construct, order = "link to big-M", Links, 300

    def rewrite(self, model: Model) -> Model:
        return links_to_big_m(model)


class LinksToSOS1(Rewrite):
    """Writes the set {1 - z, beta}, if the back end takes it."""

    name, construct, order = "link to SOS1", Links, 400
    needs = frozenset({SOS1})

    def rewrite(self, model: Model) -> Model:
        return links_to_sos1(model)
