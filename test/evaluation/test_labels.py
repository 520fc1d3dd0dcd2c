import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssr_tracking_ros.evaluation.labels import read_labels, read_targets
from ssr_tracking_ros.media.errors import InputError

BOXES = [[10.5, 20, 30, 40], [11, 21.25, 30, 40]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.txt"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_labels(path)

    return read


@given(
    boxes=st.lists(st.tuples(*[st.integers(-400, 8000)] * 2, *[st.integers(1, 8000)] * 2), min_size=1, max_size=5),
    separator=st.sampled_from([",", ", ", "\t", " ", "   ", ";", "; "]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    top=st.sampled_from([[], [["x", "y", "w", "h"]], [["Run 3, take 2"], [], ["X", "Y", "Width", "Height"]]]),
    mark=st.sampled_from(["", "\ufeff"]),
    comma=st.booleans(),
)
def test_any_way_of_saving_reads_the_same(read, boxes, separator, newline, top, mark, comma):
    point = "," if comma and "," not in separator else "."
    rows = [[f"{value / 4:g}".replace(".", point) for value in box] for box in boxes]
    labels = read(mark + newline.join(separator.join(row) for row in top + rows) + newline)
    assert np.array_equal(labels.boxes, np.divide(boxes, 4))


@pytest.mark.parametrize(
    "text",
    [
        "height,width,y,x\n40,30,20,10.5\n40,30,21.25,11",
        "xmin,ymin,xmax,ymax\n10.5,20,40.5,60\n11,21.25,41,61.25",
        "cx,cy,w,h\n25.5,40,30,40\n26,41.25,30,40",
        "# x y w h\n10.5 20 30 40\n# moved\n11\t21.25\t30\t40",
        '"x","y","w","h"\n"10,5","20","30","40"\n,,,\n"11","21,25","30","40"\n',
        "Frame;X (px);Y (px);W (px);H (px);note\n1;11;21,25;30;40;\n0;10,5;20;30;40;start",
        "10.5,20,40.5,20,40.5,60,10.5,60\n11,21.25,41,21.25,41,61.25,11,61.25",
        "x,y,w,h\n-,px,px,px\n10.5,20,30,40\n11,21.25,30,40",
        "10.5,20,30,40,\n11,21.25,30,40,",
        "frame;stamp;x;y;w;h\n0;0;10,500;20,000;30;40\n1;0,033;11;21,250;30;40",
        "frame,x,y,w,h\n0.000,10.500,20,30,40\n1.000,11.000,21.250,30,40",
        "10.5,20,30,40\n11\t21.25\t30\t40",
        'x,y,w,h,note\n10.5,20,30,40,left; far\n11,21.25,30,40,"two\nlines, and a ""quote"""',
        'sep=;\nx;y;w;h;note\n10,5;20;30;40;a, b\n11;21,25;30;40;5" wheel',
        "frame,id,x,y,w,h\n0,17,10.5,20,30,40\n1,18,11,21.25,30,40",
        "1,1,10.5,20,30,40,1,1,1.0\n2,1,11,21.25,30,40,1,1,1.0",
        "1,1,10.5,20,30,40,1,1\n2,1,11,21.25,30,40,1,1",
        "2, 4, 11, 21.25, 30, 40, -1, -1, -1, -1\n1, 4, 10.5, 20, 30, 40, -1, -1, -1, -1",
    ],
)
def test_headers_polygons_and_spreadsheet_habits(read, text):
    assert read(text).boxes.tolist() == BOXES


def test_an_absent_target_keeps_its_row(read):
    labels = read("NaN,NaN,NaN,NaN\n1,2,3,4\n0,0,0,0\n-1,-1,-1,-1\n")
    assert np.isnan(labels.boxes).all(1).tolist() == [True, False, True, True]


@pytest.mark.parametrize("numbered", [False, True])
def test_guesses_in_a_table_from_track_are_not_labels(read, caplog, numbered):
    rows = ["1,2,3,4,TRACKING", "5,6,7,8,OCCLUDED", "5,6,7,8,LOST", "nan,nan,nan,nan,LOST", "2,2,3,4,TRACKING"]
    lines = zip(["frame", *range(5)], ["x,y,width,height,status", *rows])
    labels = read("\n".join(f"{frame}," * numbered + line for frame, line in lines))
    assert labels.frames.tolist() == [0, 3, 4] and "2 LOST or OCCLUDED rows" in caplog.text
    np.testing.assert_array_equal(labels.boxes[:, 0], [1, np.nan, 2])


def test_a_frame_column_may_leave_frames_out(read):
    labels = read("frame,x,y,w,h\n30,,,,\n0,1,2,3,4\n")
    assert labels.frames.tolist() == [0, 30] and np.isnan(labels.boxes[1]).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no boxes"),
        ("1,2,3,4\n1,2,3", "line 2: found 3 values"),
        ("0,1,2,3,4", "name them all in a header"),
        ("1O,2,3,4\n1,2,3,4", "line 1: '1O' is not a number"),
        ("1,234;2;3;4", "write 1234 or 1.234"),
        ("x,y,w,h\n1,5,2,3,4", "5 values under a header of 4"),
        ("frame,x,y,w,h\n0,1,2,3,4\n0,5,6,7,8", "several boxes for frame 0"),
        ("frame,x,y,w,h\n0.5,1,2,3,4", "whole numbers"),
        ("1.074;2,5;3;4", "both points and commas"),
        ("frame,x,y,width\n0,1,2,3", "does not name a whole box"),
        ("x,y,w,h\n1,,3,4", "line 2: the box is incomplete"),
        ("0,0,0,0", "no box with a positive"),
        ("1,2,3,4\n10,20,-30,40", "line 2: the box is -30 wide and 40 high"),
        ("1,2,3,4\n10,20,30,0", "line 2: the box is 30 wide and 0 high"),
        ("xmin,ymin,xmax,ymax\n50,60,10,20", "line 2: the box is -40 wide"),
        ('x,y,w,h,note\n1,2,3,4,"left\n1,2,3,4,', "line 2: a quotation mark is not closed"),
        ("0,1,10,20,30,40,1,1,1", "MOT counts frames in whole numbers, from 1"),
        ("0,0.033,1,10,20,30,40\n", "from 1; found '0'|not MOT"),
        ("1,1,10,20,30,40,1,1,1\n2,1,10,20,30,40", "line 2: this is not MOT"),
        ("1,-1,10,20,30,40,1,1,1\n1,-1,50,20,30,40,1,1,1", "lines 1 and 2; give each target its own id"),
        ("frame,id,x,y,w,h\n0,a,1,2,3,4\n0,b,1,2,3,4\n1,,1,2,3,4", "line 4: the id is missing"),
        ("frame;x;y;w;h\n1.000;1;2;3;4", "write 1 or 1000"),
        ("x,y,w,h,visible\n1,2,3,4,80", "from 0 to 1"),
        ("x,y,w,h,status\n1,2,3,4,LOST", "that is TRACKING"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_mot_gives_each_track_with_its_gaps_flags_and_visibility(tmp_path):
    rows = ["2,7,1,2,3,4,1,1,0.5", "4,7,1,2,3,4,0,1,1", "5,7,5,2,3,4,1,1,1", "1,3,9,9,9,9,1,1,-1", "1,8,9,9,9,9,0,7,1"]
    (tmp_path / "gt.txt").write_text("\n".join(rows))
    targets = read_targets(tmp_path / "gt.txt")
    assert {name: labels.frames.tolist() for name, labels in targets.items()} == {"7": [1, 2, 4], "3": [0]}
    np.testing.assert_array_equal(targets["7"].boxes[:, 0], [1, np.nan, 5])
    np.testing.assert_array_equal(targets["7"].visible, [0.5, np.nan, 1])


def test_utf16_is_named(read):
    with pytest.raises(InputError, match="UTF-8"):
        read("1,2,3,4\n", "utf-16")
