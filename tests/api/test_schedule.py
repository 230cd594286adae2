from datetime import date, datetime, timedelta

import pytest

import sim
from sim.advice.money.schedule import schedule

DAY = 86_400


@pytest.mark.parametrize(
    "deadline",
    [
        "2027-03-14",
        "2027/03/14",
        "14 March 2027",
        "Mar 14, 2027",
        "14.03.2027",
        "3/14/2027",
        "2027-03-14T00:00:00Z",
        date(2027, 3, 14),
        datetime(2027, 3, 14),
        "60d",
        timedelta(days=60),
    ],
)
def test_a_deadline_as_people_write_it(deadline):
    assert schedule("2027-01-13", deadline).deadline_s == 60 * DAY


def test_a_year_first_is_followed_by_the_month():
    assert schedule("2027-01-04 09:30", None).start == datetime(2027, 1, 4, 9, 30)


def test_a_start_counts_from_today():
    today = schedule("today", None).start
    assert today.date() == date.today()
    assert schedule("2w", None).start == today + timedelta(days=14)
    assert schedule(None, date.today() + timedelta(days=9)) == schedule("today", "9d")
    assert schedule(None, "9d").start is None


@pytest.mark.parametrize(
    ("start", "deadline", "message"),
    [
        ("04/01/2027", None, "start: .*day or the month first"),
        (None, "March 31", "deadline: .*lacks a year"),
        (None, "March 2027", "deadline: .*lacks a year or a day"),
        (None, "2027-02-30", "deadline: .*is no date"),
        (None, "60", "deadline: '60' has no unit"),
        (None, "3 months", "months differ in length"),
        (None, "soon", "deadline: .*is no date and no length"),
        ("2027-04-01", "2027-03-01", "deadline: is not after the start"),
        ("1e6y", None, "start: is past the calendar's end"),
    ],
)
def test_what_is_refused(start, deadline, message):
    with pytest.raises(sim.InputError, match=message):
        schedule(start, deadline)


def test_a_finish_past_the_calendar_has_no_date():
    assert schedule("2027-01-01", None).at(1e4 * 366 * DAY) is None
