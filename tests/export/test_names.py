from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import example, given
from hypothesis import strategies as st

from mammoview.export.names import FileNames


@given(st.lists(st.text()))
@example(["..", "../x", "/etc", "a/b", "a_b", "A_B", "a_b-2", "C:\\x", "NUL", "", "é" * 300])
def test_names_are_distinct_and_stay_in_their_folder(ids):
    names = FileNames()
    taken = [names.take(each) for each in ids]
    assert len({name.casefold() for name in taken}) == len(ids)
    for name in taken:
        assert PurePosixPath(name).name == PureWindowsPath(name).name == name
        assert name not in ("", "..", "NUL")
        assert len(name.encode()) < 200
