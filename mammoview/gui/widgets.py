"""Small widgets that show text as text, never as markup."""

from PySide6.QtCore import QAbstractItemModel, Qt
from PySide6.QtWidgets import QLabel, QMessageBox, QTableView, QWidget


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """`style` names a rule in the theme."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setObjectName(style)
    return made


def compact_table(model: QAbstractItemModel) -> QTableView:
    """Of whole rows with one line each, unsorted at first."""
    table = QTableView(showGrid=False, wordWrap=False)
    table.setModel(model)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    return table


def restyle(widget: QWidget, style: str) -> None:
    if widget.objectName() != style:
        widget.setObjectName(style)
        widget.style().polish(widget)


def literal(text: str) -> str:
    """For a button, menu or tab, where & would mark a key."""
    return text.replace("&", "&&")


def tell(parent: QWidget | None, text: str, details: str = "") -> QMessageBox:
    box = _message(parent, text)
    box.setDetailedText(details)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def confirm(parent: QWidget, question: str, action: str) -> bool:
    """Enter and Escape both decline."""
    box = _message(parent, question)
    accept = box.addButton(action, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is accept


def _message(parent: QWidget | None, text: str) -> QMessageBox:
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText, text=text)
    box.setWindowTitle("MammoView")
    return box
