"""View: ways of looking at the photo."""

from functools import partial

from fundus_viewer.gui.dialogs.visits import VisitsDialog
from fundus_viewer.gui.menus.command import Command
from fundus_viewer.gui.screen.grading_screen import GradingScreen


def toggle_whole_field(screen: GradingScreen) -> None:
    screen.display.whole_field = not screen.display.whole_field
    screen.view.fit()
    screen.fellow_view.fit()


def brighten(screen: GradingScreen, steps: int) -> None:
    screen.display.brighten(steps)
    brightness = screen.display.brightness
    screen.say(f"Brightness {brightness:+}" if brightness else "Brightness as photographed")
    screen.update()


def open_visits(screen: GradingScreen) -> None:
    row = screen.session.row
    visits = screen.patients_of(row).visits(row) if row else []
    if len(visits) > 1:
        VisitsDialog(screen, screen.controller, visits).open()
    else:
        screen.say("No other visit of this eye is known. Study ▸ Patients sets patients and dates.")


def _switch(option: str, text: str, key: str) -> Command:
    """For one of the yes-or-no fields of `DisplayOptions`."""

    def is_on(screen: GradingScreen) -> bool:
        return getattr(screen.display, option)

    def toggle(screen: GradingScreen) -> None:
        setattr(screen.display, option, not is_on(screen))
        screen.refresh()

    return Command(option, text, (key,), toggle, checked=is_on)


COMMANDS = [
    Command("field", "Whole field", ("Z",), toggle_whole_field, checked=lambda screen: screen.display.whole_field),
    Command("zoom in", "Zoom in", ("+", "="), lambda screen: screen.view.zoom_by(1.25), repeats=True),
    Command("zoom out", "Zoom out", ("-",), lambda screen: screen.view.zoom_by(0.8), repeats=True),
    _switch("axes", "The disc's axes and ovality", "Shift+T"),
    _switch("heatmap", "Tilt heatmap", "H"),
    _switch("red_free", "Red-free", "R"),
    _switch("contrast", "Enhance contrast", "X"),
    Command("brighter", "Brighter", ("B",), partial(brighten, steps=1)),
    Command("darker", "Darker", ("Shift+B",), partial(brighten, steps=-1)),
    _switch("calipers", "Calipers", "V"),
    _switch("ghost", "The model's own outlines", "O"),
    _switch("inset", "Inset of the field", "I"),
    _switch("stereo", "Both halves of a stereo pair", "Shift+S"),
    _switch("photo_list", "List of photos", "Shift+L"),
    _switch("fellow", "Fellow eye", "L"),
    Command("visits", "Visits…", ("Y",), open_visits),
]
