"""DEAM: MediaEval's 260 openSMILE features and ratings at 2 Hz, for 45 s clips and 58 whole songs.

Its first 744 songs are Emomusic's, and its static ratings swap valence and arousal for those. Only the further 1,000
are taken as recordings.
"""

import csv
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from emo import cache
from emo.audio import Clip
from emo.datasets.source import Archive, Source
from emo.errors import EmoError
from emo.progress import Progress, quiet

_SITE = "https://cvml.unige.ch/databases/DEAM"
SOURCE = Source(
    "deam",
    "Aljanaki, Yang and Soleymani, 2017",
    "Creative Commons, non-commercial",
    "features/2.csv",
    (
        Archive(f"{_SITE}/DEAM_Annotations.zip", "809b0feb4ba6196c1eda9b2b7b33b892b11fa71457cfceb0d47e832ed1a5f15f"),
        Archive(f"{_SITE}/metadata.zip", "3d1d5ab42e852803a770f2cfbd685c6b464e1ebe76f26b0e10954597902b90f8"),
        Archive(f"{_SITE}/features.zip"),
    ),
)
AUDIO = replace(
    SOURCE,
    marker="MEMD_audio/2000.mp3",
    archives=(
        *SOURCE.archives[:2],
        Archive(f"{_SITE}/DEAM_audio.zip", "e2814325f573ade8caebc697f0efcfdf7207142b737d72558a416117ca591353"),
    ),
)
CUTS = replace(SOURCE, marker="derived/cuts_30_to_40_s/2000.mp3")  # a copy that has these needs no more audio
CUT_SECONDS = (30, 40)
CLIP_STEPS = 88  # the shortest clips have this many rows of features
UNRATED = 30  # steps before the first rating
_MISPLACED = 814  # its features do not match its audio at the stated offset

# DEAM does not list the 431 development clips of 2015. We inferred them by matching that year's ratings to DEAM's.
_DEVELOPMENT = """
3 4 24 39 40 50 51 54 67 69 71 76 82 86 88 96 101 107 109 110 113 124 131 146 156 158 159 167 168 170 173 175 177 179
182 186 187 188 191 192 193 196 197 204 219 220 225 227 232 234 236 244 250 273 274 276 289 300 301 302 307 311 312 313
314 319 321 326 336 343 345 346 358 365 369 371 383 386 387 397 399 400 403 404 406 407 420 431 448 451 452 453 456 459
460 463 464 466 479 480 484 485 488 490 494 503 507 512 519 523 527 530 536 561 568 577 581 585 605 608 613 614 616 617
621 629 637 648 649 650 653 662 664 667 671 672 674 676 684 686 688 704 706 711 714 719 732 734 737 738 739 747 759 779
780 781 784 790 796 801 807 808 814 818 819 820 823 824 833 836 846 848 863 866 873 874 882 887 898 899 926 934 938 939
944 949 959 960 961 962 964 970 973 988 994 1005 1006 1008 1010 1012 1018 1030 1031 1034 1036 1044 1050 1052 1055 1061
1065 1066 1070 1071 1074 1086 1087 1091 1094 1097 1098 1100 1101 1106 1109 1111 1116 1121 1125 1126 1131 1132 1136 1137
1145 1149 1152 1153 1157 1161 1162 1163 1168 1170 1173 1175 1177 1182 1185 1186 1189 1195 1196 1199 1207 1208 1209 1215
1220 1228 1232 1250 1254 1257 1258 1262 1268 1273 1274 1278 1282 1284 1286 1289 1292 1293 1302 1303 1314 1315 1320 1322
1324 1326 1331 1334 1339 1340 1343 1346 1353 1355 1360 1365 1367 1369 1376 1381 1384 1388 1389 1391 1393 1396 1398 1399
1401 1408 1415 1416 1420 1423 1428 1441 1468 1471 1474 1478 1484 1493 1497 1509 1514 1518 1537 1540 1547 1559 1560 1564
1565 1566 1569 1570 1581 1585 1588 1600 1602 1609 1610 1615 1617 1618 1626 1628 1633 1635 1637 1660 1662 1663 1669 1676
1677 1678 1682 1683 1685 1690 1692 1694 1697 1712 1713 1716 1720 1728 1731 1741 1743 1746 1749 1761 1764 1778 1785 1790
1791 1798 1799 1801 1802 1814 1817 1820 1821 1822 1823 1827 1836 1837 1842 1846 1857 1860 1864 1866 1871 1881 1887 1888
1893 1894 1897 1899 1902 1905 1927 1942 1943 1944 1945 1947 1949 1951 1952 1954 1957 1963 1968 1969 1974 1978 1982 1985
1987 1989 1990 1993 1994
"""


@dataclass(frozen=True)
class Song:
    id: int
    genre: str  # as the metadata spells it
    split: str  # MediaEval 2015's "development" or "test", or "other"
    features: np.ndarray  # (steps, 260)
    ratings: np.ndarray  # (steps, 2), NaN where there is none


def start_step(stated: str) -> int:
    """The metadata's min.sec as half-seconds. It is written as a number, so 1.3 is 90 s."""
    minutes, seconds = divmod(round(float(stated) * 100), 100)
    return 2 * (60 * minutes + seconds)


def _features(file: Path, start: int, stop: int | None) -> np.ndarray:
    key = f"deam/{file.resolve()}/{file.stat().st_mtime_ns}/{start}/{stop}"
    if (rows := cache.get(key)) is None:
        try:
            with file.open() as lines:
                next(lines, None)
                rows = np.loadtxt(islice(lines, start, stop), np.float32, delimiter=";", usecols=range(1, 261), ndmin=2)
        except ValueError as error:
            raise EmoError(f"{file}: is not a table of MediaEval's features ({error})") from error
        cache.put(key, rows)
    return rows


def _metadata(folder: Path, year: int) -> dict[int, list[str]]:
    with (folder / f"metadata/metadata_{year}.csv").open(encoding="utf-8", errors="replace", newline="") as file:
        return {int(row[0]): [cell.strip() for cell in row] for row in islice(csv.reader(file), 1, None) if row}


def load(progress: Progress = quiet) -> list[Song]:
    """The songs whose features are there. Those of 2013 cover the whole song, so the rated clip is cut out."""
    folder = SOURCE.folder(progress)
    dynamic = folder / "annotations/annotations averaged per song/dynamic (per second annotations)"
    axes = [pd.read_csv(dynamic / f"{axis}.csv", index_col="song_id") for axis in ("valence", "arousal")]
    about = {id_: (row[6], start_step(row[4])) for id_, row in _metadata(folder, 2013).items() if id_ != _MISPLACED}
    about |= {id_: (row[4], 0) for id_, row in _metadata(folder, 2014).items()}
    about |= {id_: (row[5], 0) for id_, row in _metadata(folder, 2015).items()}
    development, songs = set(map(int, _DEVELOPMENT.split())), []
    for i, (id_, (genre, start)) in enumerate(about.items()):
        if not (file := folder / f"features/{id_}.csv").is_file():
            continue
        progress(i / len(about), f"Reading {file.name}")
        split = "test" if id_ > 2000 else "development" if id_ in development else "other"
        features = _features(file, start, None if split == "test" else start + CLIP_STEPS)
        rated = pd.concat([axis.loc[id_] for axis in axes], axis=1).dropna().to_numpy()
        ratings = np.vstack([np.full((UNRATED, 2), np.nan), rated])[: len(features)]
        if split == "test" or len(ratings) == CLIP_STEPS:
            songs.append(Song(id_, genre, split, features[: len(ratings)], ratings))
    return songs


@dataclass(frozen=True)
class Recording:
    path: Path
    whole: bool  # whether the file holds the 45 s clip, or only CUT_SECONDS of it
    artist: str
    point: np.ndarray  # (2,): the static rating

    def clip(self) -> Clip:
        clip, (start, stop) = Clip.from_file(self.path), CUT_SECONDS
        return clip.changed("cut", lambda samples, rate: samples[start * rate : stop * rate]) if self.whole else clip


def recordings(progress: Progress = quiet) -> list[Recording]:
    """The songs of 2014."""
    source = CUTS if CUTS.present else AUDIO
    folder = source.folder(progress)
    file = "annotations/annotations averaged per song/song_level/static_annotations_averaged_songs_1_2000.csv"
    static = pd.read_csv(folder / file, index_col="song_id", skipinitialspace=True)
    points = (static[["valence_mean", "arousal_mean"]] - 5) / 4
    audio = (folder / source.marker).parent
    return [
        Recording(audio / f"{id_}.mp3", source is AUDIO, row[1], points.loc[id_].to_numpy())
        for id_, row in _metadata(folder, 2014).items()
    ]
