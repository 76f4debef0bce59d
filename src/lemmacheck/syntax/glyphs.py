"""The letters and signs that come with text copied from a typeset page."""

import re
import unicodedata

RAISED_DIGITS, LOWERED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
RAISED_LETTERS = "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵁⱽᵂᵅᵝᵞᵟᵋᶿᵠᵡ"
LOWERED_LETTERS = "ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩᵪ"
LOWERED = f"{LOWERED_DIGITS}{LOWERED_LETTERS}₊₋"
FRACTIONS = "¼½¾⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
# The italic and bold alphabets of mathematics, in which each letter is a name of its own.
TYPESET_LETTERS = "\U0001d400-\U0001d7cbℎ"
# Between vectors these may mean an inner or a cross product.
DOTS = "×·⋅∙"
SPELLINGS = {
    **dict.fromkeys("−–‐‑﹣－", "-"),
    **dict.fromkeys(f"{DOTS}∗", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **{"≠": "!=", "\u0338=": "!=", "≲": "<~", "≳": ">~", "=": "==", "≔": "==", "**": "^"},
    **{"∧": "and", "∨": "or", "¬": "not", "∈": "in", "∥": "‖", "∣": "|", "⊤": "ᵀ", "∼": "~"},
    **{"\u3008": "⟨", "\u3009": "⟩"},
}


def ordinary(text: str) -> str:
    """Raised, lowered and typeset characters as those of a keyboard."""
    return unicodedata.normalize("NFKC", text).translate(str.maketrans("−⁄ɑɛ", "-/αε"))


def plain_name(name: str) -> str:
    """One spelling for names that look alike: x₁ is x_1, xₜ₊₁ is x_t_plus_1, and ϵ is ε."""
    name = re.sub(f"[{LOWERED}]+", lambda run: f"_{run[0]}".replace("₊", "_plus_").replace("₋", "_minus_"), name)
    name = re.sub("_(_plus|_minus)_$", r"\1", name)
    return unicodedata.normalize("NFKC", re.sub("[′’]", "'", name.replace("″", "''")))


def face(letter: str) -> str:
    """What sets a letter apart from the others that `plain_name` makes the same, such as bold type. Italics do not."""
    description = unicodedata.name(letter, "")
    marks = re.findall(
        r"BOLD|\bSCRIPT|DOUBLE-STRUCK|FRAKTUR|BLACK-LETTER|(?:PHI|THETA|RHO|PI|KAPPA) SYMBOL", description
    )
    return " ".join(marks)
