import csv
import io
import random
import re

import pytest

from histree.engine.errors import InputError

CLEAN = "time,action,response\n1,open,ok\n2,close,fermé\n3,open,1\n"
ROWS = [("open", "ok"), ("close", "fermé"), ("open", "1")]

SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "  "),
    "semicolons and decimal commas": re.sub(r"(?m)^(\d)", r"\1,5", CLEAN.replace(",", ";")),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "title": 'The "response log; May, 2024\n\n' + CLEAN,
    "title that is a column's name": "Response,,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n2", "\n\n,,\n   \n2") + ",,\n\n",
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces around quotes": re.sub(r"(\w+)", r' "\1" ', CLEAN),
    "letter case": CLEAN.replace("action,response", "ACTION,Response"),
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "separator at the end of the data": CLEAN.replace("\n", ",\n").replace("response,", "response"),
    "no last newline": CLEAN.rstrip(),
    "units": CLEAN.replace("response\n", "response\n(s),(-),(-)\n"),
    "totals": CLEAN + "Total,,1\n",
    "break in the header": CLEAN.replace("time", '"time\r\n(ms)"'),
    "fence": f"```csv\n{CLEAN}```\n",
    "comment": CLEAN.replace("\n2", "\n# lunch\n2"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("name", ["log.csv", "log.txt"])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, form, name):
    assert read(SAVED[form], name) == ROWS


@pytest.mark.parametrize("seed", range(12))
def test_what_the_csv_module_writes_reads_back_with_its_lines(read, small_blocks, seed):
    rng = random.Random(seed)
    cells = ["a", "b", "c,d", 'say "x"', "é;\t|", "two\nlines", 'x\n\n"y",z'][: 2 + seed % 6]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n", quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
    writer.writerow(["note", "action", "response"])
    expected = []
    for _ in range(200):
        out.write("\n" * (rng.random() < 0.05))
        row = rng.choices(cells, k=3)
        expected.append((out.getvalue().count("\n") + 1, (row[1], row[2])))
        writer.writerow(row)
    assert read(out.getvalue(), lines=True) == expected


def test_an_empty_cell_is_a_gap(read):
    assert read("t,action,response\n1,a,x\n2,,x\n3,a, \n4,,\n5,a,x\n") == [("a", "x"), "gap", "gap", "gap", ("a", "x")]


def test_in_a_single_column_only_quotes_make_an_empty_cell(read):
    assert read('response\na\n\nb\n""\nc\n') == ["a", "b", "gap", "c"]


def test_a_header_that_comes_again_is_a_gap(read):
    assert read(CLEAN + CLEAN) == [*ROWS, "gap", *ROWS]


@pytest.mark.parametrize(
    "content", ["Weather\nsun\nrain\nsun\n", "My log\n\nWeather\nsun\nrain\nsun\n", "sun\nrain\nsun\n"]
)
def test_a_single_column_loses_no_symbol_and_gains_none(read, content):
    assert read(content) == ["sun", "rain", "sun"]


def test_a_label_that_is_a_role_s_name_is_not_taken_for_the_header(read):
    symbols = ["request", "response", "request", "error", "response"]
    assert read("\n".join(["kind", *symbols])) == read("\n".join(symbols), "log.txt") == symbols
    assert len(read("request\n" * 50 + "response\nrequest\n", "log.txt")) == 52
    with pytest.raises(InputError, match="Its columns: 'time', 'kind'"):
        read("time,kind\n" + "".join(f"{time},{symbol}\n" for time, symbol in enumerate(symbols)))


def test_columns_are_named_in_any_case_below_a_title(read):
    content = "Trial 4\nSent;Last reply\na;x\n"
    assert read(content, action="SENT", response="last_reply") == [("a", "x")]


def test_a_role_can_be_switched_off_or_given_another_role_s_column(read):
    assert read(CLEAN, action=False) == ["ok", "fermé", "1"]
    assert read(CLEAN, response="action") == ["open", "close", "open"]


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("Trial 4\nsent,got\na,x\n", {}, r"Cannot tell which column.*--response.*'sent', 'got'"),
        (CLEAN, {"action": "sent"}, r"no column 'sent' for --action.*'time', 'action'"),
        ("Response,RESPONSE\na,b\n", {}, r"more than one column.*--response"),
        (CLEAN, {"action": "time", "response": "time"}, "given twice"),
        ("My weather\nsky\nsun\nsun\n", {}, r"line 1: cannot tell.*--response"),
        (CLEAN + "\n4,open\n", {}, "line 6: the row has 2 cells, and the header has 3"),
        (CLEAN + "4,open,a,b\n", {}, "line 5: the row has 4 cells"),
        (CLEAN + '4,open,"a\n5,open,b\n', {}, "line 5: a quote opens here"),
        (CLEAN + '4,open,"a\n5,open,"b"\n6,open,c\n', {}, "line 5: a quote opens here"),
        ("action,response\nScan,1\nTotal,3\n", {}, "line 3: cannot tell.*--totals drop.*--totals keep"),
        ("response\n250\n401.9\n250.00\n", {}, "line 4: .*--numbers fold.*--numbers keep"),
        ((CLEAN + "4,да,привет\n").replace("é", "e").encode("cp1251"), {}, "line 5: .*--encoding"),
        ("response\n成功\n".encode("gbk"), {}, "line 2: .*--encoding"),
        (CLEAN.encode() + b"4,a,ferm\xc3\n", {}, "line 5: this is not"),
        (CLEAN + "4,Open,ok\n", {}, "line 5: the action 'Open' differs from 'open'.*--case fold.*--case keep"),
    ],
)
def test_what_cannot_be_read_names_its_cause(read, content, layout, message):
    with pytest.raises(InputError, match=message):
        read(content, **layout)


def test_case_is_kept_or_folded_as_asked(read):
    assert read("response\nok\nOK\n", case="keep") == ["ok", "OK"]
    assert read("response\nok\nOK\n", case="fold") == ["ok", "ok"]


def test_a_whole_number_with_a_point_is_the_same_label(read):
    assert read("response\n1\n1.0\n1E+00\n\uff11\n01\n1.10\n1.1\n") == ["1", "1", "1", "1", "01", "1.10", "1.1"]


def test_na_is_a_label_with_a_warning_unless_declared_missing(log, rows, read):
    plain = log("response\nEU\nNA\n")
    assert rows(plain) == ["EU", "NA"]
    assert "--missing 'NA'" in plain.reading.warnings[0]
    assert read("response\nEU\nNA\n", missing=["NA"]) == ["EU", "gap"]


def test_a_stray_full_stop_is_warned_of(log, rows):
    slipped = log("response\nok.\nok\n")
    assert rows(slipped) == ["ok.", "ok"]
    assert "'ok' and also 'ok.'" in slipped.reading.warnings[0]


def test_continuous_readings_are_warned_of(log, rows):
    readings = log("response\n" + "".join(f"{n / 7}\n" for n in range(300)))
    rows(readings)
    assert "bins" in readings.reading.warnings[0]


def test_a_workbook_is_refused(read):
    with pytest.raises(InputError, match="Save it as CSV"):
        read(b"PK\x03\x04", "log.XLSX")


def test_a_world_is_not_taken_for_a_table(read):
    with pytest.raises(InputError, match="histree explore"):
        read("digraph g {\na -> b;\nb -> a;\n}\n", "door.dot")


def test_the_ways_out_of_an_ambiguous_total_or_number_work(read):
    content = "action,response\nScan,1.0\nTotal,1.00\n"
    assert read(content, totals="drop") == [("Scan", "1.0")]
    assert read(content, totals="keep", numbers="keep") == [("Scan", "1.0"), ("Total", "1.00")]
    assert read(content, totals="keep", numbers="fold") == [("Scan", "1.0"), ("Total", "1.0")]


def test_a_step_called_total_is_kept_wherever_a_block_ends(read, small_blocks):
    assert read("action,response\nScan,beep\nTotal,ring\n")[-1] == ("Total", "ring")
    for place in range(20):
        assert ("Total", "3") in read("action,response\n" + "Scan,1\n" * place + "Total,3\n" + "Pay,0\n" * 20)
