import pytest

from tests.phantoms import COLUMNS, MASS, breast, write_picture

HEADER = "exam_id,patient_id,path,laterality,view,row_spacing_mm,column_spacing_mm,malignant,split"


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """Ten breasts in two views. The malignant ones have a mass."""
    folder = tmp_path_factory.mktemp("data")
    images, lesions = [HEADER], ["path,x,y,width,height,kind,pathology"]
    for n, split in enumerate(["train"] * 4 + ["validation"] * 4 + ["test"] * 2):
        side, malignant = "LLRR"[n % 4], n % 2
        x = MASS[0] + 0.5 if side == "L" else COLUMNS - MASS[0] - 0.5
        for view in ("CC", "MLO"):
            name = write_picture(
                folder / f"{n}{view}.png", breast(side, 10 * n + len(view), malignant)
            ).name
            images.append(f"{n},{n},{name},{side},{view},0.3,0.3,{malignant},{split}")
            lesions += [f"{name},{x - 15},{MASS[1] - 14.5},30,30,mass,malignant"] * malignant
    (folder / "lesions.csv").write_text("\n".join(lesions))
    (folder / "manifest.csv").write_text("\n".join(images))
    return folder / "manifest.csv"
