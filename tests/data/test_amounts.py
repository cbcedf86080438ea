"""Amounts as accounts write them, and the names and codes that only look like them."""

import numpy as np
import pytest

from tests.data.making import workbook

CENTS = np.random.default_rng(0).integers(-300_000, 900_000, 40) / 100
WHOLE = np.round(CENTS)
WIDE = str.maketrans("0123456789.,-", "０１２３４５６７８９．，－")


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


def minus_behind(amount, spec=",.2f", gap=""):
    return f"{abs(amount):{spec}}{f'{gap}-' if amount < 0 else ''}"


FORMS = {
    "minus behind": (CENTS, lambda a: minus_behind(a, ".2f")),
    "minus behind a space": (CENTS, lambda a: german(minus_behind(a, gap=" "))),
    "whole, minus behind": (WHOLE, lambda a: minus_behind(a, ".0f")),
    "either sign behind": (CENTS, lambda a: f"{abs(a):.2f}{'-' if a < 0 else '+'}"),
    "no cents": (WHOLE, lambda a: f"{a:.0f},-"),
    "code before": (CENTS, lambda a: f"CHF {a:,.2f}".replace(",", "'")),
    "code touching": (WHOLE, lambda a: f"JPY{a:.0f}"),
    "code and minus behind": (CENTS, lambda a: german(minus_behind(a)) + " SEK"),
    "code in brackets": (CENTS, lambda a: f"(GBP {-a:.2f})" if a < 0 else f"GBP {a:.2f}"),
    "code on some": (CENTS, lambda a: f"{a:.2f} USD" if a > 5000 else f"{a:.2f}"),
    "symbol and code": (CENTS, lambda a: f"${a:,.2f} CAD"),
    "word behind": (WHOLE, lambda a: f"{a:.0f} dollars"),
    "abbreviation before": (CENTS, lambda a: f"Rs. {a:,.2f}"),
    "abbreviation behind": (CENTS, lambda a: german(f"{a:.2f}") + " руб."),
    "zloty": (CENTS, lambda a: german(f"{a:,.2f}").replace(".", "\u00a0") + " zł"),
    "real": (CENTS, lambda a: "R$ " + german(f"{a:,.2f}")),
    "won": (WHOLE, lambda a: f"₩{a:.0f}"),
    "wide": (CENTS, lambda a: f"{a:,.2f}".translate(WIDE)),
    "wide yen": (WHOLE, lambda a: f"{a:.0f}円".translate(WIDE)),
}


def column(read, texts, as_sheet=False):
    rows = [["amount", "y"], *([text, "ab"[row % 2]] for row, text in enumerate(texts))]
    table, _ = read(workbook(data=rows) if as_sheet else "\n".join(map(";".join, rows)))
    return table.columns[0].kind, table.arrow["amount"].to_pylist()


@pytest.mark.parametrize("as_sheet", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_an_amount_is_its_number(read, form, as_sheet):
    amounts, write = FORMS[form]
    assert column(read, map(write, amounts), as_sheet) == ("number", amounts.tolist())


@pytest.mark.parametrize("form", FORMS)
def test_one_row_to_predict_is_read_as_the_many_were(read, form):
    amounts, write = FORMS[form]
    assert column(read, [write(amounts.min())])[1] == [amounts.min()]


def test_a_few_prices_that_repeat_are_amounts(read):
    assert column(read, ["9.99 euro", "19.99 euros"] * 9) == ("number", [9.99, 19.99] * 9)


def test_a_last_row_with_every_minus_behind_is_no_note(read):
    table, _ = read("a,b\n1.5,2.5\n3.5,9.5\n4.5,1.5\n7.25-,8.25-\n")
    assert table.arrow.to_pylist()[-1] == {"a": -7.25, "b": -8.25}


@pytest.mark.parametrize(
    "texts",
    [
        [f"Room {k}" for k in range(101, 141)],
        [f"INV{k}" for k in range(990, 1030)],
        [f"v{k // 9}.{k % 9}" for k in range(40)],
        [f"{k}B" for k in range(40)],
        ["3 stars", "4 stars", "5 stars"] * 9,
        ["1", "2+", "2", "2-", "3-"] * 9,
        ["0-", "20-", "40-"] * 9,
        [f"{k}.5 {'kg' if k % 2 else 'lb'}" for k in range(40)],
    ],
    ids=lambda texts: texts[1],
)
def test_names_codes_and_mixed_units_stay_text(read, texts):
    assert column(read, texts)[1] == texts


def test_a_word_that_scales_only_some_numbers_is_not_dropped(read):
    assert column(read, [*(f"{k}.5 mn" for k in range(39)), "950"])[1][0] == "0.5 mn"


def test_an_amount_in_another_currency_is_not_taken_for_the_rest(read):
    assert column(read, [*(f"{k}.50 NOK" for k in range(39)), "7.50 USD"])[1][-1] == "7.50 USD"
