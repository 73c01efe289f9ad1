"""The actions that only the ordinary window has."""

from functools import partial
from typing import TYPE_CHECKING

from mammoview.gui.actions import Action, Option
from mammoview.hanging.protocols import protocol_files

if TYPE_CHECKING:
    from mammoview.gui.window import MainWindow


def leading_actions(w: "MainWindow") -> list[Action]:
    review, opening, dialogs, exports = w.review, w.opening, w.dialogs, w.exports
    file = partial(Action, "File")
    export = partial(file, enabled=lambda: exports.has_images)
    exam = partial(Action, "Exam", enabled=lambda: review.entry)
    return [
        file("Open folder…", "Ctrl+O", opening.ask_folder, "open"),
        file("Open files…", "Ctrl+Shift+O", opening.ask_files),
        file("Open recent", options=lambda: opening.recent),
        file("Open demo exams", "", opening.open_demo),
        file("Relink moved folder…", "", opening.relink, enabled=lambda: review.entry),
        file("Skipped files…", "", opening.show_skipped, enabled=lambda: opening.skipped),
        file("Close all exams", "Ctrl+W", review.close_all, enabled=lambda: review.entry),
        file("Batch score…", "Ctrl+B", dialogs.show_batch, starts_group=True),
        export("Export AI results as DICOM…", "", exports.dicom, starts_group=True),
        export("Export exam as PDF…", "Ctrl+P", exports.pdf),
        export("Export layout as PNG…", "", exports.png),
        file("Export readings…", "", exports.readings),
        file("Back up the database…", "", exports.back_up),
        file("Quit", "Ctrl+Q", w.close, starts_group=True),
        exam(
            "Worklist", "Ctrl+L", w.toggle_worklist, "worklist", checked=w.worklist_dock.isVisible
        ),
        exam("Search the worklist", "Ctrl+F", w.search),
        exam("Sort by suspicion", "", w.sort_by_suspicion),
        exam("Previous exam", "PgUp", partial(review.step, -1), "previous-exam", starts_group=True),
        exam("Next exam", "PgDown", partial(review.step, 1), "next-exam"),
        exam("Next unread", "N", review.next_unread),
        exam("Save decision", "Ctrl+S", w.save, starts_group=True),
    ]


def trailing_actions(w: "MainWindow") -> list[Action]:
    review, viewing, runner, dialogs = w.review, w.viewing, w.ai_runner, w.dialogs
    exam = partial(Action, "Exam", enabled=lambda: review.entry)
    view, ai, study = (partial(Action, menu) for menu in ("View", "AI", "Study"))

    def priors() -> list[Option]:
        shown = viewing.display and viewing.display.prior
        return [Option(e.date, partial(viewing.set_prior, e), e is shown) for e in review.priors]

    def protocols() -> list[Option]:
        chosen = w.protocol_name
        options = [Option(n, partial(w.use_protocol, n), n == chosen) for n in protocol_files()]
        return [*options, Option("Edit protocols…", dialogs.edit_protocols)]

    def lacks_spacing() -> bool:
        images = review.entry.exam.images if review.entry else ()
        return any((image.as_listed or image).spacing_is_assumed for image in images)

    def toggle_automatic() -> None:
        runner.set_automatic(not runner.automatic)
        w.settings.set("score_automatically", runner.automatic)

    return [
        exam("Discard changes…", "", w.discard_changes, enabled=lambda: w.desk.work.is_changed),
        exam("History…", "Ctrl+H", dialogs.show_history),
        exam("Prior", options=priors, enabled=lambda: viewing.display and viewing.display.prior),
        exam("Assign side and view…", "Ctrl+R", w.assign, starts_group=True),
        exam("Set pixel spacing…", "", dialogs.ask_spacing, enabled=lacks_spacing),
        view("Hanging protocol", options=protocols),
        view(
            "Hide identity",
            "O",
            w.toggle_identity,
            "identity",
            checked=lambda: viewing.hide_identity,
        ),
        ai(
            "Score this exam",
            "F5",
            runner.score,
            enabled=lambda: viewing.display and viewing.display.can_be_scored,
            starts_group=True,
        ),
        ai("Score exams as they open", "", toggle_automatic, checked=lambda: runner.automatic),
        ai(
            "Score the whole worklist",
            run=lambda: runner.set_whole_list(not runner.whole_list),
            enabled=lambda: review.entry,
            checked=lambda: runner.whole_list,
        ),
        ai(
            "Stop scoring",
            "",
            runner.stop,
            "",
            lambda: viewing.display and viewing.display.progress,
        ),
        ai("Models…", "", dialogs.show_models),
        study("Read in a study…", "", w.studies.read),
        study("Design a study…", "", w.studies.design, starts_group=True),
        study("Coordinate a study…", "", w.studies.coordinate),
        study("Analyse ratings…", "", dialogs.show_analysis),
        study("Power calculator…", "", dialogs.show_power),
        Action("Help", "About MammoView…", "", dialogs.show_about),
    ]
