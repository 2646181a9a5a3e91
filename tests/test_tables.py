import csv
import io

import pytest

from emo import tables
from emo.errors import EmoError

COLUMNS = ["time", "valence", "arousal"]
PLAIN = "time,valence,arousal\n0,0.5,-0.25\n12.5,-0.75,1\n"
FORMS = {
    "plain": PLAIN.encode(),
    "Excel's CSV UTF-8": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Excel's Macintosh CSV": PLAIN.replace("\n", "\r").encode(),
    "German Excel": b"sep=;\r\n" + PLAIN.replace(",", ";").replace(".", ",").encode(),
    "quoted decimal commas": b'"time","valence","arousal"\n0,"0,5","-0,25"\n"12,5","-0,75",1',
    "a title, gaps and spare cells": b"My path,,,,\n\n,Time, Valence ,AROUSAL,\n,0,.5,-.25,\n,,,,\n,12.5,-.75,+1,\n",
    "another order, with notes": 'arousal,note,time,valence\n-0.25,"é,\nb",0,0.5\n1,,12.5,-0.75\n'.encode("cp1252"),
    "typeset": "time,valence,arousal\n0,5E-1,−0.25\n12.5\u00a0,−0.75,1\n".encode(),
}


def read(path, content):
    path.write_bytes(content)
    rows = tables.read_table(path, COLUMNS, "path.csv")
    return [[row.number("time", 0, 600), row.number("valence", -1, 1), row.number("arousal", -1, 1)] for row in rows]


@pytest.mark.parametrize("form", FORMS)
def test_one_table_is_read_alike_however_it_was_saved(tmp_path, form):
    assert read(tmp_path / "a", FORMS[form]) == [[0, 0.5, -0.25], [12.5, -0.75, 1]]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("春の海 🎹, Ü.mp3", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        *((name, encoding) for name in ("é.mp3", "Für Élise – d’été.wav") for encoding in ("utf-8", "cp1252")),
    ],
)
def test_file_names_keep_their_letters(tmp_path, name, encoding):
    for padding in ("", "\n"):  # an even and an odd number of bytes
        (tmp_path / "a.csv").write_text(f'file,valence\n"{name}",1\n{padding}', encoding)
        assert [row["file"] for row in tables.read_table(tmp_path / "a.csv", ["file"])] == [name]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"time,valence\n0,0\n", "needs a header with the columns time, valence, arousal"),
        (b"PK\3\4" + bytes(range(256)), "needs a header"),
        (b"time,valence,arousal,valence\n", "two columns named valence"),
        (b"time,valence,arousal\n0,0,5,0,25\n", "line 2: has more cells than the header"),
        (b"time,valence,arousal\n0,0,0\n1,0\n", "line 3: arousal must be a number from -1 to 1, not ''"),
        (b"time,valence,arousal\n0,#DIV/0!,0\n", "line 2: valence must be .* not '#DIV/0!'"),
        (b"time,valence,arousal\n0,nan,0\n", "line 2: valence must be .* not nan"),
        (b"time,valence,arousal\n0,7,0\n", "line 2: valence must be .* not 7"),
        (b'time,valence,arousal,note\n0,0,0,"open\n1,1,1,\n', "is not CSV"),
        (bytes(tables.MAX_BYTES + 1), "larger than the limit of 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_by_line_and_cause(tmp_path, content, cause):
    with pytest.raises(EmoError, match=rf"^path\.csv.*{cause}"):
        read(tmp_path / "a", content)


def test_exported_text_is_never_a_formula_and_numbers_stay_numbers():
    names = ["=1+1", " @SUM(A1)", "-a", "+a", 'a,"b"\nc']
    text = tables.csv_text([*({"file": name, "valence": -0.5} for name in names), {"error": "é"}])
    header, *rows, last = csv.reader(io.StringIO(text, newline=""))
    assert (header, last) == (["file", "valence", "error"], ["", "", "é"])
    assert rows == [[name, "-0.5", ""] for name in ("'=1+1", "' @SUM(A1)", "'-a", "'+a", names[-1])]
