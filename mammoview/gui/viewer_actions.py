"""The actions of every window that shows exams. None leads away from the exam on screen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from mammoview.exams.marks import Shape
from mammoview.gui import screens
from mammoview.gui.actions import Action, Option
from mammoview.hanging.layout import Scale
from mammoview.hanging.tone import Tone
from mammoview.scoring.result import MapKind

if TYPE_CHECKING:
    from mammoview.gui.reading_window import ReadingWindow


def viewer_actions(window: "ReadingWindow") -> list[Action]:
    def needing_exam(action: Action) -> Action:
        return replace(action, enabled=lambda: window.viewing.display and action.enabled())

    on_exam = [*_deciding(window), *_viewing(window), *_tools(window), *_overlays(window)]
    return [*map(needing_exam, on_exam), *_screen(window)]


def _deciding(w: "ReadingWindow") -> list[Action]:
    exam = partial(Action, "Exam")
    return [
        exam("Go to the decision", "D", w.start_deciding),
        exam("Fill in as normal", "Ctrl+1", w.fill_in_as_normal),
        exam("Save and next", "Ctrl+Return", partial(w.save, then_next=True), "save"),
    ]


def _viewing(w: "ReadingWindow") -> list[Action]:
    box, tools, view = w.light_box, w.tools, partial(Action, "View")

    def sized(text: str, keys: str, scale: Scale, icon: str) -> Action:
        return view(
            text,
            keys,
            lambda: box.rescale(scale, tools.anchor),
            icon,
            checked=lambda: box.framing.scale is scale,
            starts_group=scale is Scale.FIT,
        )

    def curves() -> list[Option]:
        names = box.curve_names
        chosen = box.tone.preset if box.tone.preset in names else next(iter(names), "")
        return [Option(name, partial(box.choose_curve, name), name == chosen) for name in names]

    return [
        view("Previous step", ",", partial(box.advance, -1), "previous-step"),
        view("Next step", ".", partial(box.advance, 1), "next-step"),
        view("First step", "Home", partial(w.viewing.go_to, 0)),
        sized("Same size, fitted", "=", Scale.FIT, "fit"),
        sized("Actual pixels", "1", Scale.ACTUAL, "actual-pixels"),
        sized("True size", "2", Scale.TRUE, "true-size"),
        view("Zoom in", "+", lambda: box.zoom(1.5, tools.anchor)),
        view("Zoom out", "-", lambda: box.zoom(1 / 1.5, tools.anchor)),
        view("Grey curve", options=curves, starts_group=True),
        view("Next grey curve", "W", box.next_curve),
        view("Reset grey curve", "0", lambda: box.set_tone(Tone())),
        view("Invert", "I", box.invert, "invert", checked=lambda: box.tone.invert),
        view("Corner text", "T", box.toggle_corner_text, checked=lambda: box.corner_text),
    ]


def _tools(w: "ReadingWindow") -> list[Action]:
    tools, desk, tool = w.tools, w.desk, partial(Action, "Tools")

    def drawing(text: str, keys: str, shape: Shape) -> Action:
        return tool(
            text, keys, partial(tools.choose, shape), shape, checked=lambda: tools.shape is shape
        )

    return [
        tool("Pan and select", "Esc", w.put_tools_down, "pointer", checked=lambda: not tools.shape),
        tool("Loupe", "Z", tools.toggle_loupe, "loupe", checked=lambda: tools.has_loupe),
        drawing("Ruler", "R", Shape.RULER),
        drawing("Mark a point", "M", Shape.POINT),
        drawing("Mark a box", "B", Shape.BOX),
        drawing("Mark an ellipse", "E", Shape.ELLIPSE),
        tool(
            "Delete mark",
            "Backspace",
            desk.delete_mark,
            enabled=lambda: desk.selected is not None,
            starts_group=True,
        ),
        tool("Undo", "Ctrl+Z", desk.undo, "undo", lambda: desk.work.earlier),
        tool("Redo", "Ctrl+Shift+Z", partial(desk.undo, redo=True), "", lambda: desk.work.undone),
    ]


def _overlays(w: "ReadingWindow") -> list[Action]:
    viewing, ai = w.viewing, partial(Action, "AI")

    def is_open() -> bool:
        return bool(viewing.display and not viewing.display.withheld)

    def offers(kind: MapKind) -> Callable[[], bool]:
        return lambda: is_open() and kind in viewing.styles

    def mapping(text: str, keys: str, kind: MapKind) -> Action:
        def is_on() -> bool:
            return offers(kind)() and viewing.overlay.kind is kind and not viewing.overlay.hidden

        show = partial(viewing.set_overlay, kind=kind, hidden=False)
        return ai(text, keys, show, kind, offers(kind), is_on)

    def switch(text: str, keys: str, name: str) -> Action:
        def is_on() -> bool:
            return is_open() and getattr(viewing.overlay, name)

        return ai(
            text, keys, lambda: viewing.set_overlay(**{name: not is_on()}), name, is_open, is_on
        )

    part = "Grad-CAM of the next patch size"
    return [
        mapping("Grad-CAM", "G", MapKind.GRADCAM),
        ai(part, "P", viewing.next_gradcam_part, enabled=offers(MapKind.GRADCAM_1)),
        mapping("Attention", "A", MapKind.ATTENTION),
        mapping("Links between views", "L", MapKind.LINKS),
        switch("Findings", "F", "findings"),
        switch("Hide overlay", "H", "hidden"),
    ]


def _screen(w: "ReadingWindow") -> list[Action]:
    view = partial(Action, "View")
    return [
        view("Side panel", "F9", w.toggle_panel, checked=w.panel.isVisible, starts_group=True),
        view("Full screen", "F11", w.toggle_full_screen, checked=w.isFullScreen),
        view("Two monitors", "F10", w.toggle_second_screen, checked=w.light_box.second.isVisible),
        view("Calibrate true size…", "", partial(screens.calibrate, w, w.settings)),
        Action("Help", "Keys and mouse…", "F1", w.show_keys),
    ]
