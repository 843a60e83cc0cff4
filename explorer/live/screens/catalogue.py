"""Every page, in the order of the menu."""

from explorer.live.screens.algorithm import AlgorithmScreen
from explorer.live.screens.compare import CompareScreen
from explorer.live.screens.concepts import ConceptsScreen
from explorer.live.screens.deep import DeepScreen
from explorer.live.screens.explore import ExploreScreen
from explorer.live.screens.learn import LearnScreen
from explorer.live.screens.map import MapScreen
from explorer.live.screens.recording import RecordingScreen
from explorer.live.screens.results import ResultsScreen
from explorer.live.screens.screen import Screen

SCREENS: dict[str, type[Screen]] = {
    screen.name: screen
    for screen in (
        LearnScreen,
        ExploreScreen,
        ConceptsScreen,
        AlgorithmScreen,
        CompareScreen,
        MapScreen,
        DeepScreen,
        RecordingScreen,
        ResultsScreen,
    )
}
ROUTES = {name: "/" if name == "explore" else f"/{name}" for name in SCREENS}
