"""The shortcut sheet."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QWidget

from mammoview.gui.actions import Action
from mammoview.gui.tools import MOUSE_HELP
from mammoview.gui.widgets import label

_COLUMNS = (("File", "Exam", "Study", "AI"), ("View",), ("Tools", "Mouse", "Help"))


class KeysDialog(QDialog):
    def __init__(self, table: Sequence[Action], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        rows = [(each.menu, each.native_keys, each.text.rstrip("…")) for each in table if each.keys]
        rows += [("Mouse", *each) for each in MOUSE_HELP]
        columns = QHBoxLayout(self)
        columns.setSpacing(28)
        for groups in _COLUMNS:
            column = QFormLayout(verticalSpacing=3, horizontalSpacing=14)
            columns.addLayout(column)
            for group in groups:
                if members := [row for row in rows if row[0] == group]:
                    column.addRow(label(group, "heading"))
                    for _, keys, text in members:
                        column.addRow(label(keys, "key"), label(text))
