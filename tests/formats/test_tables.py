import io

import numpy as np
import pytest
from hypothesis import given, strategies

from gnuradio import svrdoa
from gnuradio.svrdoa.formats.estimate_table import write_rows
from gnuradio.svrdoa.formats.geometry import parse_array
from gnuradio.svrdoa.formats.sweep_table import SweepRow, read_sweep_table

POSITIONS = [(0.25, 0), (-0.1, 0.2), (-0.1, -0.2)]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.25,0\n-0.1,0.2\n-0.1,-0.2\n",
        "\ufeffX;Y\r\n0,25;0\r\n-0,1;0,2\r\n;\r\n-0,1;-0,2",
        'Roof array, x and y\n\n"y (m)" ,name, x_m\n0,a,.25\n0.2,b,\u22120.1\n\n-0.2,c,-1e-1\n',
        "x [mm]\ty [mm]\n250\t0\n-100\t200\n-100\t-200\n",
        "# x y\n# measured by tape\n0.25 0\n-0.1   0.2\n-0.1 -0.2\n",
        "x,y\n[cm],[cm]\n25,0\n-10,20\n-10,-20\n",
        "name,x_cm,y\n,cm,m\na,25,0\nb,-10,0.2\nc,-10,-0.2\nTotal,5,0\n",
        "x,y,z\n-,-,-\n0.25,0,\n-0.1,0.2,\n-0.1,-0.2,\n",
        "channel,x,y,z\n2,-0.1,-0.2,1\n0,0.25,0,1\n1,-0.1,0.2,1\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_array(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    np.testing.assert_allclose(parse_array(str(tmp_path / "a.csv")).positions, POSITIONS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"0.25,0\n-0.1,0.2\n-0.1,-0.2\n", "no header line with the columns x, y"),
        (b"x,y\n0,25,0\n", "line 2 has more cells"),
        (b"x,y\n0.25,0\n-0.1,\n", "line 3 has no y"),
        (b"x,y\n0.25,0\n-0.1,wide\n", "line 3: y is 'wide'"),
        (b"x,y\n#REF!,0\n", "line 2: x is '#REF!'"),
        (b"x,y,X\n1,2,3\n", "both mean x"),
        (b"x;y\n1,234;0\n0.5;1\n", "both commas and points"),
        (b"x,y,z\n0,0,1\n1,0,\n", "row 2 has no z"),
        (b"x,y\n", "2 to 64"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_table_that_cannot_be_read_is_named(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        parse_array(str(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    "hertz", ["433,920,000", "433.920.000", "433\u00a0920\u00a0000", "4,3392E+08"]
)
def test_a_sweeps_frequency_may_have_thousands_separators(tmp_path, hertz):
    (tmp_path / "s.csv").write_text(f"File;Angle;Freq\na;-30;{hertz}\n", "utf-8")
    assert read_sweep_table(tmp_path / "s.csv") == [SweepRow(tmp_path / "a", 330, None, 433.92e6)]


def test_rings_can_be_typed():
    assert parse_array("UCA:8:0.5") == svrdoa.Array.uca(8, 0.5)
    assert parse_array("kraken:25cm") == svrdoa.Array.kraken(0.25)
    with pytest.raises(ValueError, match="uca:N:RADIUS"):
        parse_array("uca:0.5")


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("ula:2:30cm", [(0, -0.15, 0), (0, 0.15, 0)]),
        ("ura:2:2:2", [(0, -1, -1), (0, 1, -1), (0, -1, 1), (0, 1, 1)]),
        ("kerberos:1", [(1, 0, 0), (0, -1, 0), (-1, 0, 0), (0, 1, 0)]),
    ],
)
def test_lines_panels_and_a_kerberos_can_be_typed(text, points):
    array = parse_array(text, 343)
    np.testing.assert_allclose(array.points, points, atol=1e-12)
    assert array.wave_speed == 343


@given(strategies.floats(), strategies.integers(0, 9))
def test_numbers_are_written_to_their_decimals(value, decimals):
    file = io.BytesIO()
    write_rows(file, {"first": [value], "second": [7]}, [decimals, 0])
    first, second = file.getvalue().decode().split(",")
    assert second == "7\n"
    if np.isfinite(value):
        assert float(first) == pytest.approx(value, rel=1e-15, abs=0.51 * 10**-decimals)
    else:
        assert first == ""
