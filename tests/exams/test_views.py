import pytest

from mammoview.exams.views import describe


@pytest.mark.parametrize(
    ("text", "side", "view", "modifiers", "rest"),
    [
        ("0_L_CC", "L", "CC", (), "0"),
        ("L-CC", "L", "CC", (), ""),
        ("rmlo", "R", "MLO", (), ""),
        ("LMLO", "L", "MLO", (), ""),
        ("LML", "L", "ML", (), ""),
        ("LLM", "L", "LM", (), ""),
        ("RXCCL", "R", "XCCL", (), ""),
        ("XCCL", None, "XCCL", (), ""),
        ("MLO", None, "MLO", (), ""),
        ("C_0001_1.LEFT_MLO", "L", "MLO", (), "C_0001_1"),
        ("R_0002.LEFT_CC", "L", "CC", (), "R_0002"),
        ("P102_R_DM_CC", "R", "CC", (), "P102_DM"),
        ("case7 MLO right", "R", "MLO", (), "case7"),
        ("patient1LCC", "L", "CC", (), "patient1"),
        ("Right cranio-caudal", "R", "CC", (), ""),
        ("RCCID", "R", "CC", ("ID",), ""),
        ("L_CC_ID_7", "L", "CC", (), "ID_7"),
        ("LMCC", "L", "CC", ("M",), ""),
        ("R MLO spot", "R", "MLO", ("S",), ""),
        ("L_R_scan_CC", None, "CC", (), "L_R_scan"),
        ("Smith_R_CC_LEFT", None, "CC", (), "Smith_LEFT"),
        ("accession_roll", None, None, (), "accession_roll"),
    ],
)
def test_free_text(text, side, view, modifiers, rest):
    found = describe(text)
    assert (found.side, found.view, found.modifiers, found.rest) == (side, view, modifiers, rest)
