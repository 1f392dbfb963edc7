"""The words that designers use in spreadsheets, in the commoner languages. All are in lower case."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


YES = _words("""
    true t yes y x 1 on wahr ja j vrai oui verdadero sí si s vero sì verdadeiro sim waar sant sann sand tosi kyllä
    prawda tak pravda ano igaz igen doğru evet истина да так 是 はい 예 ✓ ✔ ✅ ☑ ☒ ● •
""")
NO = _words("""
    false f no n 0 off falsch nein faux non falso não nao onwaar nee falskt falsk usann nej nei epätosi ei
    fałsz nie nepravda ne hamis nem yanl\u0131ş hay\u0131r ложь нет ні 否 いいえ 아니요 ✗ ✘ ❌ ☐
""")
TOTALS = _words("""
    total totals subtotal sum average summe gesamt insgesamt totale totaal totalt somme suma razem итого всего 合計 合计
""")
TOTAL_LABELS = TOTALS | _words("grand sub deck size card cards count number no of in the all copies qty karten cartes")
# After a number these change it, so they are no unit.
QUALIFIERS = _words("k thousand million mio mil bn billion dozen hundred each max min plus more less")

# Headings
NAMES = _words("""
    name names nom nombre nome naam navn namn nimi nazwa název név isim имя название назва 名前 名称 名稱 名字 卡名
    カード名 이름 kartenname bezeichnung
""")
TITLES = _words("title titel titre título titulo titolo card karte carte carta kaart карта")
CARDS = _words("card cards cardlist deck karten cartes cartas carte kaarten karty карты カード")
CATEGORIES = _words("type kind suit colour color class category faction rarity element typ farbe couleur tipo")
FREE_TEXTS = _words("file image img art artist icon picture text description effect ability flavor flavour notes")
NOT_NAMES = CATEGORIES | FREE_TEXTS | _words("set deck from to start end")
SERIALS = _words("id no nr number num index")
SCORES = _words("points point vp vps pv victory score prestige punkte puntos")
STRENGTHS = _words("value worth power strength attack atk damage")
HEADINGS = _words("id type cost price qty quantity copies count points vp rarity description effect text")
_FILLER = "(?:card|cards|item|deck|total|print|num|no|nr|nb|number|n|of|in|per|the|to|game|box|de|d)"
COPIES = re.compile(
    rf"(?:{_FILLER}_?)*(?:copies|qty|qnt|qt|quantity|count|duplications?|duplicates|dupes|multiplicity|multiples"
    r"|repetitions?|how_many|in_deck|(?:num|no|nr|nb|number|amount)_?(?:of_)?cards|anzahl|kopien|stück(?:zahl)?|stk"
    r"|quantité|quantite|qté|exemplaires|cantidad|copias|cópias|quantità|copie|quantidade|qtd|aantal|antal|ilość|количество"
    rf"|кол_во|枚数|数量|張數|张数|수량)(?:_{_FILLER})*"
)
MAYBE_COPIES = re.compile(
    rf"(?:(?:{_FILLER}|initial|starting)_)*(?:amount|amt|number|num|cards|copy|count|frequency|freq|occurrences"
    rf"|repeats?|times|pcs|menge|nombre|qty|quantity)(?:_{_FILLER})*|(?:qty|quantity|(?:.*_)?copies)(?:_.*)?"
)
