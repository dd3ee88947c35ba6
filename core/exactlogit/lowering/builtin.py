"""The entry point of our own lowerings, which register as any plugin's do."""

from exactlogit.lowering.branching import LinksToBranching
from exactlogit.lowering.lazy import ExponentialConesToCuts, LazyCutsToLoop, RotatedConesToCuts
from exactlogit.lowering.links import LinksToBigM, LinksToSOS1
from exactlogit.lowering.sos import SOS1ToBinaries, SOS2ToBinaries
from exactlogit.lowering.tangents import TangentCuts
from exactlogit.plugins.hooks import hookimpl
from exactlogit.plugins.lowering import Lowering


@hookimpl
def register_lowerings() -> list[type[Lowering]]:
    return [
        *(TangentCuts, ExponentialConesToCuts, RotatedConesToCuts, LazyCutsToLoop),
        *(SOS1ToBinaries, SOS2ToBinaries, LinksToBigM, LinksToSOS1, LinksToBranching),
    ]
